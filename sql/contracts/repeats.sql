-- Grain: one row per row whose key another row shares.
with repeated as (
    select {{ key | name }} from {{ table | name }} group by all having count(*) > 1
)

select *
from {{ table | name }}
semi join repeated using ({{ key | name }})
