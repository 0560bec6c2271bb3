-- One row per month of a history and day on which rows of it became known, with counts of the
-- rows that no case can use. Rows without a key or a date are in groups where `whole` is false.
with history_rows as (
{{ history_rows }}
),

owners as (
    select owner, max(observed_on) as last_observed_on
    from observations
    group by owner
)

select
    month_no,
    {% if recorded %}known_on{% else %}min(known_on){% endif %} as known_on,
    h.owner is not null and month_no is not null and known_on is not null as whole,
    count(*) as rows,
    count(*) - count(owners.owner) as unmatched,
    count(*) filter (known_on > last_observed_on or dated >= last_observed_on) as late,
    0{% for i in range(width) %} + count(raw{{ i }}) - count(v{{ i }}){% endfor %} as blanked
from history_rows as h
left join owners on h.owner = owners.owner
group by all
