"""The computations that a unit of the processor can take: a YAML file and C templates for each."""
