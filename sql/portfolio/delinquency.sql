-- One row per month and bucket. The flow rate is the flow into the bucket from the one before.
-- Accounts whose bucket is unknown are in neither side of any rate.
with held as (
    select
        month,
        bucket,
        coalesce(accounts, 0) as accounts,
        if($balances, coalesce(balance, 0), null) as balance
    from calendar
    cross join (select unnest(range({{ worst }} + 1))::integer as bucket)
    left join month_ends using (month, bucket)
),

whole as (
    select
        month,
        nullif({{ total("accounts") }}, 0) as accounts,
        nullif({{ total("balance") }}, 0) as balance
    from held
    group by month
)

select
    held.*,
    held.accounts / nullif(feeding.accounts, 0) as flow_by_count,
    held.balance / nullif(feeding.balance, 0) as flow_by_balance,
    held.accounts / same.accounts as coincident_by_count,
    held.balance / same.balance as coincident_by_balance,
    held.accounts / earlier.accounts as lagged_by_count,
    held.balance / earlier.balance as lagged_by_balance
from held
join whole as same on same.month = held.month
left join whole as earlier on earlier.month = held.month - to_months(held.bucket)
left join held as feeding
    on feeding.month = held.month - interval 1 month and feeding.bucket = held.bucket - 1
order by held.month, held.bucket
