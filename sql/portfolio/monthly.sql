-- One row per month: the size of the book, its losses at yearly rates, and its turnover.
with book as (
    select
        month,
        coalesce({{ total("accounts") }}, 0) as accounts,
        if($balances, coalesce({{ total("balance") }}, 0), null) as receivables,
        {{ total("drawn") }} as all_drawn,
        {{ total("granted") }} as all_granted
    from calendar
    left join month_ends using (month)
    group by month
),

averaged as (
    select *, nullif((receivables + lag(receivables) over (order by month)) / 2, 0) as average
    from book
)

select
    month,
    accounts,
    receivables,
    all_drawn / nullif(all_granted, 0) as utilisation,
    all_granted - all_drawn as open_to_buy,
    write_offs,
    recoveries,
    write_offs - recoveries as net_credit_loss,
    12 * write_offs / average as write_off_rate,
    12 * net_credit_loss / average as net_credit_loss_rate,
    turnover.* exclude (month)
from averaged
join losses using (month)
join turnover using (month)
order by month
