"""Compares each function with its patched versions. This is testing, and not proof."""
