-- One row per account and MOB within its span at which it is not known to be up to date; a null
-- dpd is unknown. This is a small part of all months, so joins to it are cheap.
with broken as (
    select source_row, first_mob, last_mob
    from spans
    where months <= last_mob - first_mob
),

gaps as (
    select source_row, unnest(range(first_mob, last_mob))::integer as mob from broken
    except
    select source_row, mob from account_months semi join broken using (source_row)
)

select source_row, mob, dpd
from account_months
where not written_off and (dpd > 0 or (dpd is null and not closed))
union all
select source_row, mob, null from gaps
