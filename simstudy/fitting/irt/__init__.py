"""Exploratory item response models for binary data, fitted by marginal likelihood.

P(1 | theta) = floor + (1 - floor) * logistic(a'theta + d), with theta standard normal in any number of
dimensions. With the floor at 0 this is the multidimensional 2PL model.
"""
