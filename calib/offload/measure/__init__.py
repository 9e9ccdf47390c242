"""Times old and new code, and decides whether a patch pays, and from which size."""
