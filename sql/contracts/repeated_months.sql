-- Grain: one row per row whose key and month another row shares.
select *
from {{ table | name }}
where {{ key | name }} in (select whose from {{ spans | name }} where repeats)
qualify count(*) over (
    partition by {{ key | name }}, date_trunc('month', {{ month | name }}), {{ version }}
) > 1
