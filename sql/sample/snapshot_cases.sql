-- Grain: one row per account and snapshot, and one for each application that gives none.
with snapshot_months as (
{{ snapshot_months }}
),

cases as (
    select
        book.* replace (
            snapshots.month as month,
            (snapshots.month + interval 1 month)::date as observed_on,
            case
                when snapshots.month is null then coalesce(exclusion, no_outcome, 'never eligible')
            end as exclusion
        ),
        snapshots.mob + 1 as window_start,
        snapshots.dpd as snapshot_dpd
    from book
    left join (select * from snapshot_months where reason is null) as snapshots using (source_row)
)

select row_number() over (order by id, month) - 1 as case_no, *
from cases
order by case_no
