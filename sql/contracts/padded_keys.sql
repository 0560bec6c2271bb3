-- Grain: one row per row whose text key, such as 007, is another spelling of a whole number.
select *
from {{ table | name }}
where try_cast({{ key | name }}::varchar as hugeint)::varchar <> {{ key | name }}::varchar
