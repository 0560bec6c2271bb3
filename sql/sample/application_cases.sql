-- Grain: one row per application, numbered by id so that the file's order plays no part.
select
    row_number() over (order by id) - 1 as case_no,
    *,
    0 as window_start
from book
order by case_no
