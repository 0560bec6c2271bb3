-- Grain: one row per column that is absent, or whose type does not fit its pattern.
with wanted as (
    select unnest($columns::varchar[]) as column_name, unnest($patterns::varchar[]) as pattern
)

select column_name, column_type
from wanted
left join (describe {{ table | name }}) using (column_name)
where regexp_full_match(column_type, pattern) is not true
