-- Grain: one row per case that the card would meet, in the months asked for.
select *
from cases
where exclusion is null and list_contains($months::date[], month)
order by case_no
