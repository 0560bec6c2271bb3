"""Measuring a score against outcomes."""
