"""Principal components of a correlation matrix, and what is usually reported with them."""
