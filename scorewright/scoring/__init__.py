"""A card applied to a frame or a file."""
