"""How well a card does, on its own and against challengers."""
