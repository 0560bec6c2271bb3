-- Grain: one row per row of the source that exists before its limit. Undated rows stay.
select *
{% for column, limit in facts %}
    {% if loop.first %}replace ({% else %},{% endif %}
    case
        when {{ column | name }} < make_date({{ limit.year }}, {{ limit.month }}, 1)
        then {{ column | name }}
    end as {{ column | name }}
    {% if loop.last %}){% endif %}
{% endfor %}
from {{ source | name }}
where true
{% for column, limit in dates %}
    and (
        {{ column | name }} < make_date({{ limit.year }}, {{ limit.month }}, 1)
        or {{ column | name }} is null
    )
{% endfor %}
