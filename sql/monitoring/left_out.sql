-- Grain: one row per month asked for and reason why an application or account was not scored in it.
with reasons as (
{% if snapshot_months %}
    select month, reason from (
{{ snapshot_months }}
    )
{% else %}
    select month, exclusion as reason from cases
{% endif %}
)

select month, reason, count(*) as rows
from reasons
where reason is not null and list_contains($months::date[], month)
group by all
order by all
