-- One row per horizon and pair of buckets, empty pairs included. A null to_bucket holds the
-- accounts whose later state is unknown, which count in no rate.
with buckets as (
    select unnest(range({{ worst }} + 1))::integer as bucket
),

cells as (
    select months, opening.bucket as from_bucket, later.bucket as to_bucket
    from (select unnest($horizons::integer[]) as months)
    cross join buckets as opening
    cross join (select bucket from buckets union all select null) as later
),

filled as (
    select cells.*, coalesce(accounts, 0) as accounts, coalesce(balance, 0) as balance
    from cells
    left join rolls
        on rolls.months = cells.months
        and rolls.from_bucket = cells.from_bucket
        and rolls.to_bucket is not distinct from cells.to_bucket
),

followed as (
    select
        months,
        from_bucket,
        nullif({{ total("accounts") }}, 0) as all_accounts,
        nullif({{ total("balance") }}, 0) as all_balance
    from filled
    where to_bucket is not null
    group by all
)

select
    filled.*,
    if(to_bucket is null, null, accounts / all_accounts) as rate,
    if(to_bucket is null, null, balance / all_balance) as balance_rate
from filled
join followed using (months, from_bucket)
order by months, from_bucket, to_bucket nulls last
