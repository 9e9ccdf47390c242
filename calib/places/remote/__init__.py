"""What the places that run a pack on another machine share: its scripts, and the shell that reaches it."""
