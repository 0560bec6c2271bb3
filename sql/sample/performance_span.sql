-- Grain: one row. The first and last month of the performance table.
select
    date_trunc('month', min({{ month | name }}))::date as first_month,
    date_trunc('month', max({{ month | name }}))::date as last_month
from performance
