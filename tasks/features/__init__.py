"""Defining, building and screening the features."""
