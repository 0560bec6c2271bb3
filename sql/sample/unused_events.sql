-- Grain: one row. The events that reach no application.
select count(*) as rows
from dated_events
anti join applicants on dated_events.whose = {{ key }}
