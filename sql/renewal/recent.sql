-- Grain: one row per case. Those before $start are hidden from the split.
select
    * replace (
        scorable and month < $start::date is not true as scorable,
        coalesce(exclusion, case when month < $start::date then $too_old end) as exclusion
    ),
    scorable as was_scorable
from labelled
order by case_no
