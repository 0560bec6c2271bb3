-- Grain: one row per reason why an account's month is no snapshot; null for those that are.
with snapshot_months as (
{{ snapshot_months }}
)

select reason, count(*) as account_months
from snapshot_months
group by reason
order by account_months desc, reason
