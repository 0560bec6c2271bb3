-- One row per month: what was written off and recovered in it, each null where it is not reported.
with amounts as (
    select month, weight * write_off_amount as lost, weight * recovery as recovered
    from account_months
    join accounts using (source_row)
    where write_off_amount != 0 or recovery != 0
    {% if from_flags %}
    union all
    -- With a flag and no amount, the amount is the last balance that the account showed.
    select (booked + to_months(write_off_mob))::date, weight * arg_max(balance, mob), null
    from account_months
    join (select * from spans where write_off_mob is not null) using (source_row)
    where mob <= write_off_mob and balance > 0
    group by source_row, booked, write_off_mob, weight
    {% endif %}
)

select
    month,
    if($write_offs, coalesce({{ total("lost") }}, 0), null) as write_offs,
    if($recoveries, coalesce({{ total("recovered") }}, 0), null) as recoveries
from calendar
left join amounts using (month)
group by month
