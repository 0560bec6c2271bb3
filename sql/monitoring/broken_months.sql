-- Grain: one row per reported month of each account that skips a month.
select source_row, mob, (dpd > 0) is true and not closed and not written_off as past_due
from account_months
semi join (
    select source_row from account_months group by all having count(*) <= max(mob) - min(mob)
) using (source_row)
