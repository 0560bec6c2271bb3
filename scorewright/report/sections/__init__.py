"""The sections of the reports: one module a subject."""
