"""Several cards on one scale: segments, data sources and reject rules."""
