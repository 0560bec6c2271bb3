"""From a flow's results to its report, run folder and Prefect artifacts."""
