-- Grain: one row, with a column for each feature: whether it holds an infinity or a NaN.
select bool_or(not isfinite(columns($columns)))
from features
