"""A CPU target's folder in a pack, and the reading of what it recorded."""
