-- One row per horizon, starting bucket and later bucket, pooling every month end that lies at
-- least the horizon before the data's end. A null bucket is unknown, or at the start, not open.
with moves as (
    select
        -- Not a filter: the planner would then take this table for the small side of each join.
        case
            when not closed and coalesce(opening.mob < write_off_mob, true)
                then {{ bucket("opening.dpd") }}
        end as from_bucket,
        {% for months in horizons %}
        case
            when opening.mob + {{ months }} > age then -1
            when write_off_mob <= opening.mob + {{ months }} then {{ worst }}
            when last_mob < opening.mob + {{ months }} then {{ bucket("final_dpd") }}
            when later_{{ months }}.mob is null then 0
            else {{ bucket("later_%d.dpd" % months) }}
        end as after_{{ months }},
        {% endfor %}
        weight,
        balance
    from account_months as opening
    join spans using (source_row)
    {% for months in horizons %}
    left join arrears as later_{{ months }}
        on later_{{ months }}.source_row = opening.source_row
        and later_{{ months }}.mob = opening.mob + {{ months }}
    {% endfor %}
),

paths as (
    select
        * exclude (weight, balance),
        {{ total("weight") }} as accounts,
        {{ total("weight * if(balance < 0, 0, balance)") }} as balance
    from moves
    group by all
),

by_horizon as (
    {% for months in horizons %}
    {% if not loop.first %}
    union all
    {% endif %}
    select {{ months }} as months, from_bucket, after_{{ months }} as to_bucket, accounts, balance
    from paths
    {% endfor %}
)

select
    months,
    from_bucket::integer as from_bucket,
    to_bucket::integer as to_bucket,
    {{ total("accounts") }} as accounts,
    {{ total("balance") }} as balance
from by_horizon
where to_bucket is distinct from -1
group by all
order by months, from_bucket, to_bucket
