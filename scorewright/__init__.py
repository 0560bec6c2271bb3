"""Scorewright: from a lender's raw tables to a validated credit scorecard."""
