-- One row per case and known history row, under the lender's own names and in a fixed order.
with known_rows as (
{{ known_rows }}
)

select
    position as __case,
    months_back,
    {% for column in columns %}
    v{{ loop.index0 }} as {{ column | name }},
    {% endfor %}
    dated as {{ dated_by | name }}
from known_rows
order by all
