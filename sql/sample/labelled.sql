-- Grain: one row per case, with its label, or the first reason why it has none.
with outcomes as (
    select
        *,
        case
            when exclusion is null and finding in ('good', 'bad', 'indeterminate') then finding
        end as outcome
    from cases
    join findings using (case_no)
)

select
    case_no, source_row, id, customer, month, observed_on, weight, rejected, outcome,
    case outcome when 'bad' then 1 when 'good' then 0 end::tinyint as label,
    exclusion is null as scorable,
    coalesce(exclusion, case when finding not in ('good', 'bad') then finding end) as exclusion
from outcomes
order by case_no
