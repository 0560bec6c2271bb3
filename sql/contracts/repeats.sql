-- Grain: one row per row whose key, of one column or several, another row shares.
with repeated as (
    select {% for key in keys %}{{ key | name }}, {% endfor %}

    from {{ table | name }}
    group by all
    having count(*) > 1
)

select *
from {{ table | name }}
natural semi join repeated
