-- One row per booking period with accounts old enough to have missed their first instalment.
with missed_payments as (
    select
        source_row,
        -- The oldest unpaid due date lies in the month of the first one, or before it.
        bool_or(dpd > $days and dpd > 30 * (mob - $first_due_mob)) as missed,
        bool_or(dpd is null and mob = $judged_mob) as unreported
    from arrears
    where mob <= $judged_mob
    group by source_row
),

judged as (
    select
        date_trunc($period, booked)::date as cohort,
        weight,
        case
            when missed or write_off_mob <= $judged_mob then true
            when unreported or first_mob > $judged_mob then null
            when last_mob >= $judged_mob or final_dpd = 0 then false
        end as defaulted
    from spans
    left join missed_payments using (source_row)
    where age >= $judged_mob
)

select
    cohort,
    {{ total("if(defaulted is null, 0, weight)") }} as accounts,
    {{ total("if(defaulted is null, weight, 0)") }} as unknown,
    {{ total("if(defaulted, weight, 0)") }} as defaults,
    defaults / nullif(accounts, 0) as rate
from judged
group by cohort
order by cohort
