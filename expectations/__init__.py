"""Great Expectations contracts: one suite a table, and their runner."""
