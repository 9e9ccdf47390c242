"""calib's version, read by the packaging and recorded in every calibration."""

VERSION = "0.2.0.dev0"
