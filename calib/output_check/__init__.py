"""`calib validate`: checks files that calib or a user wrote."""
