"""Small tables to build features from, and the aggregations written the slow, obvious way."""

import statistics
from datetime import date
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from scorewright.core.values.months import add_months
from scorewright.settings.features import Features, History
from scorewright.storage.table import Table
from scorewright.tasks.features.building import build_features
from scorewright.tasks.features.definitions import define_features

TODAY = date(2024, 1, 15)


def back(months):
    return add_months(TODAY, -months)


def series_rows(*series):
    """Customer i has series i, most recent month first."""
    rows = [(i, back(k), x) for i, xs in enumerate(series) for k, x in enumerate(xs, 1)]
    return pl.DataFrame(rows, {"who": pl.Int64, "month": pl.Date, "x": pl.Float64}, orient="row")


def history(**settings):
    dated = {} if "date" in settings else {"month": "month"}
    return History(
        **{"name": "h", "path": "-", "customer": "who", "columns": ["x"], **dated, **settings}
    )


def build(folder, applications, rows=None, source=None, keep=None, **features):
    """The features, their notes and their definitions. `who`, `day` and `bad` have roles."""
    out = Path(mkdtemp(dir=folder))
    frame = pl.DataFrame(applications)
    if "day" not in frame:
        frame = frame.with_columns(day=TODAY)
    table = Table.write(frame.with_row_index("__row"), out / "applications.parquet")
    cases = frame.select(
        source_row=pl.int_range(pl.len()), id="who", customer="who", observed_on="day"
    )
    histories = {} if rows is None else {"h": Table.write(rows, out / "history.parquet")}
    sources = [source or history()] if histories else []
    defined = define_features(Features(**features), sources, table, ["who", "day", "bad"], folder)
    defined = type(defined).model_validate_json(
        defined.only(keep or defined.names).model_dump_json()
    )
    built = build_features.work(
        out, defined, Table.write(cases, out / "cases.parquet"), table, histories
    )
    return built.table.read(), {note.finding: note.count for note in built.notes}, defined


def slow_aggregations(series, p):
    x = [*series, *[None] * 2 * p]
    now, prior, earlier = (
        [v for v in part if v is not None] for part in (x[:p], x[p : 2 * p], x[1 : p + 1])
    )
    steps = [a - b for a, b in pairwise(x[:p]) if None not in (a, b)]
    latest, full = x[0], p >= 2 and len(now) == p
    mean, high, low = (f(now) if now else None for f in (statistics.mean, max, min))
    prior_mean = statistics.mean(prior) if prior else None
    deviation = statistics.pstdev(now) if now else None

    def over(a, b):
        return None if a is None or not b else a / b

    def minus(a, b):
        return None if None in (a, b) else a - b

    def count(values, test):
        return sum(map(test, values)) if values else None

    def since(test):
        hits = (k for k, v in enumerate(x[:p], 1) if v is not None and test(v))
        return next(hits, p + 1) if now else None

    return {
        "months_positive": count(now, lambda v: v > 0),
        "months_zero": count(now, lambda v: v == 0),
        "ever_positive": int(high > 0) if now else None,
        "mean": mean,
        "total": count(now, float),
        "total_before_latest": count(earlier, float),
        "maximum": high,
        "minimum": low,
        "months_since_positive": since(lambda v: v > 0),
        "months_since_zero": since(lambda v: v == 0),
        "latest_over_mean": over(latest, mean),
        "latest_over_min": over(latest, low),
        "max_rise": max(steps, default=None),
        "max_fall": max((-d for d in steps), default=None),
        "std_dev": deviation,
        "coef_variation": over(deviation, mean),
        "latest_minus_mean": minus(latest, mean),
        "latest_minus_min": minus(latest, low),
        "latest_minus_max": minus(latest, high),
        "latest_rel_max": over(minus(latest, high), high),
        "value_range": minus(high, low),
        "count_rises": count(steps, lambda d: d > 0),
        "count_falls": count(steps, lambda d: d < 0),
        "count_flat": count(steps, lambda d: d == 0),
        "always_rising": int(low > 0 and min(steps) > 0) if full else None,
        "always_falling": int(low > 0 and max(steps) < 0) if full else None,
        "trimmed_mean": statistics.mean(sorted(now)[1:-1]) if len(now) >= 3 else None,
        "latest_over_max": over(latest, high),
        "latest_rel_mean": over(minus(latest, mean), mean),
        "latest_rel_min": over(minus(latest, low), low),
        "months_since_max": since(lambda v: v == high),
        "mean_over_prior": over(mean, prior_mean),
        "mean_minus_prior": minus(mean, prior_mean),
        "max_over_prior": over(high, max(prior, default=None)),
        "min_over_prior": over(low, min(prior, default=None)),
    }
