"""Project settings for the synthetic demo's monthly tables, kept small to run fast."""

MONTHLY_TABLES_AND_LABEL = """\
[performance]
path = "performance/"
id = "application_id"
month = "month"
dpd = "days_past_due"
closed = "closed"
written_off = "written_off"
[[history]]
name = "bureau"
path = "bureau.parquet"
customer = "customer_id"
month = "month"
known_at = "loaded_on"
columns = ["utilisation"]
windows = [3]
aggregations = ["mean"]
[label]
window = 9"""
