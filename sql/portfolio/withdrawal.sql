-- One row per period of application: the share of approved applicants who drew funds.
with approvals as (
    select
        date_trunc($period, month)::date as cohort,
        applicants.weight,
        spans.source_row is not null and (first_balance is not null or not $balances) as has_drawn
    from applicants
    left join spans using (source_row)
    where
        not rejected
        and exclusion is null
        -- Earlier applicants may have borrowed and repaid before the performance table starts.
        and month between (select min(month) from calendar) and $data_end
        -- Without any decline, the data does not say who was approved.
        and (select bool_or(rejected) from applicants)
)

select
    cohort,
    {{ total("weight") }} as approved,
    {{ total("if(has_drawn, weight, 0)") }} as drew,
    drew / nullif(approved, 0) as rate
from approvals
group by cohort
order by cohort
