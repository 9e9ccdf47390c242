"""`calib doctor` and `calib init`."""
