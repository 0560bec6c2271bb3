-- One row per case and history row that was known at the case's observation point.
-- This is the only place where a history meets the cases. Month 1 is `latest_month`.
with history_rows as (
{{ history_rows }}
)

select
    position,
    {% for i in range(width) %}
    v{{ i }},
    {% endfor %}
    dated,
    latest_month - month_no + 1 as months_back
from history_rows as h
inner join points on h.owner = points.owner
where
    {% if events_to_date %}
    dated < observed_on
    {% else %}
    month_no <= latest_month
    {% endif %}
    {% if depth %}
    and month_no > latest_month - {{ depth }}
    {% endif %}
    {% if recorded %}
    and known_on <= observed_on
    {% endif %}
{% if restated %}
-- Versions that tie are all kept, so that they are refused and not chosen between.
qualify rank() over (partition by position, month_no order by known_on desc) = 1
{% endif %}
