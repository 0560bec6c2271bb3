-- Grain: one row per row of a table that has no key, with its position.
select *, row_number() over () - 1 as __row
from {{ table | name }}
