"""The sections of a card's report."""
