"""The five stages, a file for each, and the prover that the first one uses."""
