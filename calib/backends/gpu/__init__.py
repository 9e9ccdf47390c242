"""What every GPU back end shares: kernels, launches, and the stages that judge them."""
