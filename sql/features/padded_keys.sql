-- One row: how many text keys spell a whole number in an unusual way, such as 007 or 7.0.
select count(*) as padded
from {{ table | name }}
where try_cast({{ key | name }} as bigint)::varchar <> {{ key | name }}
