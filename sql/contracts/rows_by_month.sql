-- Grain: one row per month that has rows.
select date_trunc('month', {{ date | name }})::date as month, count(*) as rows
from {{ table | name }}
where {{ date | name }} is not null
group by all
order by 1
