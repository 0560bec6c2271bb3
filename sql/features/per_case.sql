-- One row per case, unless the user's query gives more. That query runs as if once for each case,
-- over tables that hold only that case's rows, so it cannot see another case or a later record.
select __cases.__case, __result.*
from __cases
left join lateral (
    with
    {% for history in histories %}
    {{ history | name }} as (
        select * exclude (__case) from __known{{ loop.index0 }} as k where k.__case = __cases.__case
    ),
    {% endfor %}
    application as (
        select * exclude (__case) from __application as a where a.__case = __cases.__case
    )
    select * from (
{{ user_query }}
    )
) as __result on true
order by __cases.__case
