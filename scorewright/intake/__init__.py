"""Reading a lender's files as typed tables."""
