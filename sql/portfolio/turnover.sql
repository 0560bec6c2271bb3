-- One row per month: how many accounts stayed, and how many of those repaid led to a new loan.
with lives as (
    select
        weight,
        (booked + to_months(first_mob))::date as first_open,
        (booked + to_months(least(last_open_mob + 1, write_off_mob)))::date as ended,
        write_off_mob is null and final_dpd = 0 as repaid,
        latest_booking
    from spans
    join (select source_row, customer from accounts) using (source_row)
    join (select customer, max(booked) as latest_booking from accounts group by all) using (customer)
    where last_open_mob is not null
),

kinds as (
    select first_open, ended, repaid, latest_booking >= ended as again, {{ total("weight") }} as size
    from lives
    group by all
),

counted as (
    select
        month,
        {{ total("size") }} as at_start,
        {{ total("if(ended > month, size, 0)") }} as retained,
        {{ total("if(ended = month and repaid, size, 0)") }} as repaid,
        {{ total("if(ended = month and repaid and again, size, 0)") }} as borrowed_again
    from calendar
    left join kinds on first_open < month and month <= ended
    group by month
)

select
    month,
    retained / nullif(at_start, 0) as retention,
    repaid,
    -- Where no customer has two accounts, the data does not say who borrowed again.
    if(
        (select count(distinct customer) < count(*) from accounts),
        borrowed_again / nullif(repaid, 0),
        null
    ) as reloan_rate
from counted
