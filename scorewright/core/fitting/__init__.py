"""From binned candidates to a card."""
