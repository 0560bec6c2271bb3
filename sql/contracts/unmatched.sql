-- Grain: one row per row of the table if none of them belongs to an application, else no rows.
select *
from {{ table | name }}
where not exists (
    from applications
    semi join {{ keys | name }} as keys
        on keys.{{ key | name }}{{ cast }} = applications.{{ partner | name }}{{ cast }}
)
