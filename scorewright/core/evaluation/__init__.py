"""Judging a score against outcomes."""
