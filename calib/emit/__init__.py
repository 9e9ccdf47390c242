"""Simulator files from a calibration."""
