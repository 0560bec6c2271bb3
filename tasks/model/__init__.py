"""Fitting a card, or fitting its points or odds again."""
