"""Grades, cut-offs, reject rules, reasons and fairness."""
