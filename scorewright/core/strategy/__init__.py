"""From scores to grades, cut-offs and decisions."""
