"""Exploratory item response models for binary data, fitted by marginal likelihood.

P(1 | theta) = c + (1 - c) * logistic(a'theta + d), with theta standard normal in any number of dimensions.
With the lower asymptote c at 0 this is the multidimensional 2PL model.
"""
