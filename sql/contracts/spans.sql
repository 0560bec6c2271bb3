-- Grain: one row per key. A bit for each month finds repeats without a group for every row.
with numbered as (
    select
        {{ key | name }} as whose,
        {{ version }} as version,
        {{ month | name }} as dated,
        datediff('month', date '0001-01-01', {{ month | name }}) as month_no
    from {{ table | name }}
    where {{ key | name }} is not null and {{ month | name }} is not null
),

blocks as (
    select
        whose,
        min(dated) as first_dated,
        max(dated) as last_dated,
        count(*) > bit_count(bit_or(1::ubigint << (month_no & 63)::ubigint)) as repeats
    from numbered
    group by whose, version, month_no >> 6
)

select
    whose,
    date_trunc('month', min(first_dated))::date as first_month,
    date_trunc('month', max(last_dated))::date as last_month,
    bool_or(repeats) as repeats
from blocks
group by whose
