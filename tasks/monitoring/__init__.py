"""Putting a card live, and scoring and monitoring its months."""
