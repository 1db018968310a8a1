"""Learn the weights of the rule `major` from simulated populations: `make train`.

The numbers in these files are the verdict's prior, which docs/verdict.md sums up. A table gives each choice's
relative weight. Each data set has one random stream, so even moving a draw changes the examples.
"""
