"""Sets of cards: one for each segment, and fallbacks for data sources."""
