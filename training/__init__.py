"""Learn the weights of the rule `major` from simulated populations: `make train`."""
