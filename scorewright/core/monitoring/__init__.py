"""Comparing a month with a card's baseline."""
