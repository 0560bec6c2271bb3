-- Grain: one row per distinct value of a column, commonest first.
select {{ column | name }}::varchar as value
from applications
where {{ column | name }} is not null
group by all
order by count(*) desc, 1
