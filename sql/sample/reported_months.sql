-- Grain: one row per application and month that the lender reported up to the data's end.
with reported as (
    select
        {{ id }} as account,
        date_trunc('month', {{ month | name }})::date as month,
        floor({{ dpd | name }})::integer as dpd,
        {{ written_off }} is true as written_off,
        {{ closed }} is true as closed,
        {{ balance }}::double as balance,
        {{ limit }}::double as credit_limit,
        {{ write_off_amount }}::double as write_off_amount,
        {{ recovery }}::double as recovery
    from performance
)

select
    applicants.source_row,
    reported.* exclude (account) replace (
        -- Lenders often leave the days past due empty in the month of closing.
        case when closed then coalesce(dpd, 0) else dpd end as dpd
    )
from reported
join applicants on reported.account = {{ applicant_id }}
where reported.month <= $data_end
