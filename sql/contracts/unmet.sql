-- Grain: one row per row of the table for which the condition is false or null.
select *
from {{ table | name }}
where (
{{ condition }}
) is not true
