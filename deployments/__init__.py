"""Prefect deployments and schedules."""
