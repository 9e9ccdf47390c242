"""What the prover needs of CUDA: which of the source and ptxas is at fault, and the operands' checks."""
