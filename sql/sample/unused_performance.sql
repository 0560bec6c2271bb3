-- Grain: one row. The performance rows that reach no account, by cause.
with reported as (
    select {{ id }} as account, count(*) as rows
    from performance
    group by 1
)

select
    sum(rows) filter (source_row is null) as unknown,
    sum(rows) filter (rejected) as rejected
from reported
left join applicants on reported.account = {{ applicant_id }}
