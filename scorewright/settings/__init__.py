"""The project file as frozen, typed values."""
