-- Grain: one row per booked account that no exclusion hit and whose outcome can be followed.
select source_row, id, customer, booked, weight, bad_mob
from book
where exclusion is null and no_outcome is null and booked <= $data_end
