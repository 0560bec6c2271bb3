-- Grain: one row per case in a sample whose customer is in another sample too.
with shared as (
    select customer from sample group by customer having min(split) <> max(split)
)

select *
from sample
semi join shared using (customer)
where split is not null
