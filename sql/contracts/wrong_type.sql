-- Grain: one row per row of the table, unless the column's type fits.
select *
from {{ table | name }}
where not regexp_full_match(typeof({{ column | name }}), $pattern)
