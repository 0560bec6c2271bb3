-- Grain: one row. Runs a user's condition alone, so that an error can name it.
select any_value(typeof(hit)) as type, count(*) filter (hit::boolean) as hits
from (
    select (
{{ condition }}
    ) as hit
    from applications
)
