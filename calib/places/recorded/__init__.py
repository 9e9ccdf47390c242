"""The raw results of a pack that was run on another machine."""
