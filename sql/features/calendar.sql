-- One row per date of a history and day on which rows of it became known.
-- `whole` counts those of the rows that have a key and both dates.
with history_rows as (
{{ history_rows }}
),

days as (
    select dated, {% if recorded %}known_on, {% endif %}count(*) as rows, count(owner) as keyed
    from history_rows
    group by all
)

select
    (year(dated) * 12 + month(dated))::int as month_no,
    dated,
    {% if recorded %}known_on{% else %}dated{% endif %} as known_on,
    rows,
    if(dated is null{% if recorded %} or known_on is null{% endif %}, 0, keyed) as whole
from days
