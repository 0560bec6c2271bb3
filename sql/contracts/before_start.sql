-- Grain: one row per performance row from a month before its account's start.
with early as (
    select whose, max(date_trunc('month', applications.{{ start | name }})) as start_month
    from {{ spans | name }} as spans
    join applications on whose{{ cast }} = applications.{{ id | name }}{{ cast }}
    where spans.first_month < date_trunc('month', applications.{{ start | name }})
    group by all
)

select reported.*
from {{ table | name }} as reported
semi join early
    on reported.{{ key | name }} = early.whose and reported.{{ month | name }} < early.start_month
