"""Prefect tasks: one step each."""
