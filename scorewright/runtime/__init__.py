"""How flows run: steps and their cache, redaction, limits, the Prefect server and Dask."""
