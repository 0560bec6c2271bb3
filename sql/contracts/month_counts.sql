-- Grain: one row per month that has rows, with the accounts that begin, span and end there.
with days as (
    select
        {{ month | name }} as dated,
        count(*) as rows,
        count(*) filter ({{ closed }} or {{ written_off }}) as ending
    from {{ table | name }}
    where {{ month | name }} is not null
    group by all
),

months as (
    select date_trunc('month', dated)::date as month, sum(rows) as rows, sum(ending) as ending
    from days
    group by all
),

cohorts as (
    select first_month, last_month, count(*) as accounts from {{ spans | name }} group by all
)

select
    month,
    any_value(rows)::bigint as rows,
    any_value(ending)::bigint as ending,
    coalesce(sum(accounts), 0)::bigint as spanning,
    coalesce(sum(accounts) filter (last_month > month), 0)::bigint as staying,
    coalesce(max(accounts) filter (last_month = month), 0) as cohort_leavers
from months
left join cohorts on month between first_month and last_month
group by month
order by month
