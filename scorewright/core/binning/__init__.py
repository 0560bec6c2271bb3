"""Finding a characteristic's bins."""
