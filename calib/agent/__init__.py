"""Fills: what a model or a person is asked, what they may write, and where it is kept."""
