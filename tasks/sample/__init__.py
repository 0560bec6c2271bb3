"""Cases, their labels, and the three samples."""
