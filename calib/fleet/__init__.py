"""One report over many calibrations."""
