-- Grain: one row per event.
select {{ whose }} as whose, {{ date | name }} as happened_on
from events
