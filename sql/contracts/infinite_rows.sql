-- Grain: one row per case with an infinity or a NaN in one of the columns.
select *
from (
    select
        row_number() over () - 1 as __case_no,
{% for column in columns %}
        {{ column | name }},
{% endfor %}
    from features
)
where false
{% for column in columns %}
    or not isfinite({{ column | name }})
{% endfor %}
