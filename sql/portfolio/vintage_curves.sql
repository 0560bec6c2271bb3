-- One row per group of accounts, delinquency level and MOB, to the oldest account's age.
-- Booking months are pooled by hazards, in which a closed account stays at risk. Rates are null
-- beyond the age of the group's oldest account.
with members as (
    select
        source_row,
        {% if by == "cohort" %}
        date_trunc($period, booked)::date as grouped,
        {% elif by == "column" %}
        grouped,
        {% else %}
        true as grouped,
        {% endif %}
        date_diff('month', booked, $data_end) as age,
        weight,
        {% if amounts %}
        principal
        {% else %}
        null::double as principal
        {% endif %}
    from accounts
    {% if by == "column" %}
    join account_groups using (source_row)
    {% endif %}
    {% if amounts %}
    left join principals using (source_row)
    {% endif %}
    where booked <= $data_end
),

booked as (
    select
        grouped,
        age,
        {{ total("weight") }} as accounts,
        {{ total("weight * principal") }} as principal
    from members
    group by all
),

gone_bad as (
    select
        grouped,
        level,
        age,
        mob,
        {{ total("weight") }} as accounts,
        {{ total("if(principal > 0, weight * greatest(coalesce(owed, principal), 0), 0)") }} as owed
    from members
    join first_bad using (source_row)
    where mob <= age
    group by all
),

mobs as (
    select unnest(range(max(age) + 1))::integer as mob from booked
),

observed as (
    select
        grouped,
        mob,
        {{ total("if(age >= mob, accounts, 0)") }} as accounts,
        {{ total("if(age >= mob, principal, 0)") }} as principal
    from booked
    cross join mobs
    group by all
),

losses as (
    select
        grouped,
        level,
        mobs.mob,
        {{ total("if(gone_bad.mob < mobs.mob, accounts, 0)") }} as bad_before,
        {{ total("if(gone_bad.mob = mobs.mob, accounts, 0)") }} as newly_bad,
        {{ total("if(gone_bad.mob = mobs.mob, owed, 0)") }} as newly_owed
    from gone_bad
    join mobs on mobs.mob between gone_bad.mob and age
    group by all
),

hazards as (
    select
        grouped,
        level,
        mob,
        accounts,
        principal,
        greatest(accounts - coalesce(bad_before, 0), 0) as at_risk,
        coalesce(newly_bad, 0) as new_bads,
        if(new_bads > 0, new_bads / greatest(at_risk, new_bads), 0) as hazard,
        coalesce(newly_owed, 0) / nullif(principal, 0) as principal_lost
    from observed
    cross join (select unnest($levels::integer[]) as level)
    left join losses using (grouped, level, mob)
)

select
    grouped,
    level,
    mob,
    accounts,
    at_risk,
    new_bads,
    if(accounts > 0, round(1 - product(1 - hazard) over so_far, 14), null) as bad_rate,
    if(principal > 0, round(sum(principal_lost) over so_far, 14), null) as balance_rate
from hazards
window so_far as (partition by grouped, level order by mob)
order by grouped, level, mob
