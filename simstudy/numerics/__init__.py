"""Building blocks for the compiled kernels. Nothing here knows about items or studies."""
