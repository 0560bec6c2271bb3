-- Grain: one row per case, whose account ends as it seemed to when the case's window did.
-- So rows that resume later cannot change a label that an earlier month has already reported.
with ends as (
    select case_no, max(mob) as last_mob, arg_max(past_due, mob) as past_due
    from cases
    join broken_months using (source_row)
    where mob <= greatest(window_start - 1, 0) + $window
    group by case_no
)

select cases.* replace (
    coalesce(ends.last_mob, cases.last_mob) as last_mob,
    coalesce(ends.past_due, cases.ends_past_due) as ends_past_due
)
from cases
left join ends using (case_no)
order by case_no
