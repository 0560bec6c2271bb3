-- One row per month and bucket (null if unknown) of the accounts that are open at its end.
with open_months as (
    select
        month,
        {{ bucket("dpd") }} as bucket,
        weight,
        -- A credit balance is no receivable.
        weight * if(balance < 0, 0, balance) as owed,
        if(credit_limit > 0, owed, null) as drawn,
        if(credit_limit > 0 and balance is not null, weight * credit_limit, null) as granted
    from account_months
    join spans using (source_row)
    where not closed and coalesce(mob < write_off_mob, true)
)

select
    month,
    bucket::integer as bucket,
    {{ total("weight") }} as accounts,
    {{ total("owed") }} as balance,
    {{ total("drawn") }} as drawn,
    {{ total("granted") }} as granted
from open_months
group by all
