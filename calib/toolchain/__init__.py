"""From source to a binary and its listing."""
