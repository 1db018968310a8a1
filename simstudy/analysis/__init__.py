"""The dimensionality and principal components of one data set of a user's."""
