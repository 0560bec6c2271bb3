-- Grain: one row per case: the month in which its window ends.
select (booked + to_months((greatest(window_start - 1, 0) + $window)::integer))::date as known
from cases
order by case_no
