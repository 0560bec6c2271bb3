"""DuckDB SQL, one SELECT a file, and the one place that runs it."""
