"""A card in the formats that other systems run or read."""
