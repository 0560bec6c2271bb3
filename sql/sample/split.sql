-- Grain: one row per case, with the sample that it belongs to.
with periods as (
    select *, month >= $oot_start::date is true as late
    from labelled
),

customers as (
    select
        customer,
        -- 007 is dealt as 7 is, so a spreadsheet that drops the zeros changes no sample.
        md5_number($seed || ':' || regexp_replace(customer::varchar, '^0+([0-9]+)$', '\1')) as draw,
        count(label) filter ($by_customer or not late) as rows_dealt,
        count(*) filter (label = 1 and ($by_customer or not late)) > 0 as has_bad,
        bool_or(late and month <= $oot_end::date) as has_late_row
    from periods
    where scorable
    group by customer
),

-- Customers are dealt in a seeded order within their stratum, so each sample gets its exact share.
-- Those with nothing to deal, such as rejects, form a stratum that cannot disturb the others.
positions as (
    select
        *,
        (sum(greatest(rows_dealt, 1)) over (stratum order by draw) - greatest(rows_dealt, 1) / 2)
            / sum(greatest(rows_dealt, 1)) over stratum as position
    from customers
    window stratum as (partition by has_bad, rows_dealt = 0)
),

homes as (
    select
        customer,
        rows_dealt,
        case
            when position < $oot_customers or (rows_dealt = 0 and has_late_row) then 'oot'
            when position < $oot_customers + (1 - $oot_customers) * $validation then 'validation'
            else 'development'
        end as home
    from positions
),

placed as (
    select
        periods.*,
        case
            when not scorable or month > $oot_end::date then null
            when not late then nullif(home, 'oot')
            when home = 'oot' or (rows_dealt = 0 and not $by_customer) then 'oot'
        end as period_split
    from periods
    left join homes using (customer)
)

select
    * exclude (late) replace (
        coalesce(
            exclusion,
            case
                when period_split is not null then null
                when late then 'customer in an earlier sample'
                else 'customer kept for out of time'
            end
        ) as exclusion
    ),
    case when label is not null then period_split end as split
from placed
order by case_no
