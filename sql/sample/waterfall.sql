-- Grain: one row per reason for leaving the sample; null for the rows that stay.
select exclusion as reason, count(*) as rows
from sample
group by exclusion
