"""Item response models: parameters and responses for one simulated data set."""
