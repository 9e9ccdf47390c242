"""Event counts, and the metrics made from them."""
