"""Ways of measuring: a template, a claim, and how samples become a value."""
