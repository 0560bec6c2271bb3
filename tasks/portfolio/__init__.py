"""The booked accounts: vintages, roll rates and losses."""
