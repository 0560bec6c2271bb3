"""The sections on vintages, roll rates and losses."""
