"""A synthetic loan portfolio with a known truth."""
