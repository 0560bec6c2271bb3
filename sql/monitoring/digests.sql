-- Grain: one row per month that rows are dated in and month that they became known in.
-- `passing` counts the rows that pass each of the feed's health checks.
-- A later fact, such as a booking date, adds a row of its own under the month of that fact.
with hashed as (
    select
        date_trunc('month', {{ dated }}::date)::date as month,
        day({{ dated }}::date) as day,
        date_trunc('month', {{ known_at }}::date - $grace_days::integer)::date as loaded,
{% for fact in facts %}
        {{ fact | name }} as fact{{ loop.index }},
{% endfor %}
{% for test in checks %}
        {{ test }} as check{{ loop.index }},
{% endfor %}
        hash({% for column in columns %}{{ column | name }}, {% endfor %}0) as digest
    from source
)

select
    month,
    greatest((month + to_months($lag::integer))::date, loaded) as known,
    count(*) as rows,
    sum(digest)::varchar as digest,
    coalesce(bit_or(1::bigint << day), 0) as day_bits,
    [{% for test in checks %}count(*) filter (check{{ loop.index }}), {% endfor %}]::bigint[] as passing
from hashed
group by all
{% for fact in facts %}
union all
select month, date_trunc('month', fact{{ loop.index }})::date, 0, sum(hash(digest, fact{{ loop.index }}))::varchar, 0, []
from hashed
where fact{{ loop.index }} is not null
group by all
{% endfor %}
order by all
