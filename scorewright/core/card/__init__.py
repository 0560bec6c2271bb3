"""The scorecard, from a bin's condition to an applicant's outputs."""
