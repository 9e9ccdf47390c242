"""The pipeline and its cache: the one place that knows the order."""
