-- Grain: one row per case: its outcome within the window, or why it has none.
with windows as (
    select
        *,
        -- An application's window starts at MOB 0, a snapshot's in the month after it.
        greatest(window_start - 1, 0) + $window as window_end
    from cases
),

seen as (
    select
        case_no,
        count(dpd) as known_months,
        max(dpd) as worst_dpd,
        bool_or(dpd = 0 or closed) as cured,
        bool_or(written_off) as written_off,
        max(dpd) filter (mob = least(window_end, last_mob)) as final_dpd
    from windows
    -- Most months lie past every window, and are dropped before the join.
    join (from account_months where mob <= $last_start + $window) as account_months
        on account_months.source_row = windows.source_row
        and mob between window_start and window_end
    group by case_no
),

outcomes as (
    select
        *,
{% if rule == "cure" %}
        case when cured then 'good' end as early_outcome,
        'bad' as if_complete,
{% elif rule == "roll" %}
        case when worst_dpd > 30 * ceil(snapshot_dpd / 30) then 'bad' end as early_outcome,
        'good' as if_complete,
{% elif rule == "at_end" %}
        case when final_dpd >= $bad_dpd then 'bad' end as early_outcome,
        case when final_dpd > $good_dpd then 'indeterminate' else 'good' end as if_complete,
{% else %}
        case when worst_dpd >= $bad_dpd then 'bad' end as early_outcome,
        case when worst_dpd > $good_dpd then 'indeterminate' else 'good' end as if_complete,
{% endif %}
{% if rule == "at_end" %}
        final_dpd is null and last_mob >= window_start as has_gap
{% else %}
        first_mob > window_end or coalesce(known_months, 0)
            < least(window_end, last_mob) - greatest(window_start, first_mob) + 1 as has_gap
{% endif %}
    from windows
    left join seen using (case_no)
)

select
    case_no,
    case
        when no_outcome is not null then no_outcome
        -- Even a case that is already bad waits, or young cohorts would hold only their bads.
        when window_end > datediff('month', booked, $data_end) then 'immature'
        when written_off then 'bad'
        when early_outcome is not null then early_outcome
        when last_mob < window_end and ends_past_due then 'ended past due'
        when has_gap then 'gap in history'
        else if_complete
    end as finding
from outcomes
