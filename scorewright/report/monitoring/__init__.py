"""The sections of a month's report and of the trends page."""
