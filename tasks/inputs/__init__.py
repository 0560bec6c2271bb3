"""Reading a project's tables, and holding them to their contracts."""
