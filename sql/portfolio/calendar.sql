-- One row per month from the first that was reported to the data's end.
select unnest(generate_series(first_month, $data_end::date, interval 1 month))::date as month
from (select min(booked + to_months(first_mob)) as first_month from spans)
