"""Targets that run elsewhere: each is packed, sent, followed, and concluded from what comes back."""
