-- Grain: one row per row in the given months, and one for each of them that has none.
select listed.__month, dated.*
from unnest($months::date[]) as listed (__month)
left join {{ table | name }} as dated
    on date_trunc('month', dated.{{ date | name }})::date = listed.__month
