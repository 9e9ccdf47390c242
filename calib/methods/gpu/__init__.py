"""Ways of measuring a GPU."""
