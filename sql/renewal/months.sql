-- Grain: one row per month that holds a label, latest first. `is_new` marks those after the parent's
-- samples, or, where nothing has matured since, those after its development sample.
with months as (
    select month, count(*) filter (label = 1) as bads
    from labelled
    where label is not null and month is not null
    group by month
),

seen as (
    select
        max(month) filter (split is not null) as sampled_to,
        max(month) filter (split = 'development') as fitted_to
    from parent
)

select
    month,
    bads,
    month > if(max(month) over () > sampled_to, sampled_to, fitted_to) is not false as is_new
from months, seen
order by month desc
