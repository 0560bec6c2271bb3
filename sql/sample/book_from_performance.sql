-- Grain: one row per application: when it was booked, how its rows end, or why it has no outcome.
with reported_months as (
{{ reported_months }}
),

spans as (
    select
        source_row,
        min(month) as first_month,
        max(month) as last_month,
        arg_max((dpd > 0) is true and not closed and not written_off, month) as ends_past_due
    from reported_months
    group by source_row
),

booked as (
    select
        *,
        coalesce(stated_booking, first_month) as booked,
        coalesce(
            stated_booking < $extract_start,
            -- With no booking date, a first row at the extract's start may be far from MOB 0.
            first_month = $extract_start and datediff('month', month, first_month) > 1,
            false
        ) as truncated
    from applicants
    left join spans using (source_row)
)

select
    source_row, id, customer, month, observed_on, weight, rejected, exclusion, booked,
    case
        when rejected then 'rejected'
        when first_month is null then 'not booked'
        when truncated then 'truncated'
    end as no_outcome,
    datediff('month', booked, first_month)::integer as first_mob,
    datediff('month', booked, last_month)::integer as last_mob,
    ends_past_due is true as ends_past_due,
    null::integer as bad_mob
from booked
order by source_row
