"""Models fitted to one data set: components, principal axes, factor models and item response models."""
