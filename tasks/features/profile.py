"""The data profile: what every candidate holds, before any label is used."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from scorewright.core.evaluation.samples import periods
from scorewright.core.features.profile import MOST_DETAILED, FeatureProfile, profile_column
from scorewright.core.threads import map_in_threads
from scorewright.core.values.columns import natural_kind
from scorewright.runtime.step import step
from scorewright.settings.report import ProfileSettings
from scorewright.storage.table import Table
from scorewright.tasks.sample.subsample import drawn, features_of

MOST_PERIODS = 24
# Past this many columns, the rows shrink to match, though never below a tenth.
COLUMNS_AT_FULL_ROWS = 100


@step("Profile the data")
def profile_features(
    out: Path,
    sample: Table,
    features: Table,
    specials: Mapping[str, Sequence[float]],
    settings: ProfileSettings,
    seed: int,
) -> FeatureProfile:
    """Missing values, special codes, quantiles and shifts by period, of the scorable cases."""
    kinds = {n: kind for n, dtype in features.dtypes.items() if (kind := natural_kind(dtype))}
    scorable = sample.read(["case_no", "id", "month", "weight", "scorable"])
    scorable = scorable.filter("scorable", pl.col("weight") > 0)
    shrink = min(max(len(kinds) / COLUMNS_AT_FULL_ROWS, 1), 10)
    cases = drawn(scorable, int(settings.rows / shrink), seed)
    frame, weights = features_of(cases, features, list(kinds)), cases["weight"].to_numpy()
    when = periods(cases["month"], MOST_PERIODS)
    columns = map_in_threads(
        lambda column: profile_column(
            column, kinds[column.name], weights, when, specials.get(column.name, ())
        ),
        frame.get_columns(),
        cases.height,
    )
    if len(columns) > MOST_DETAILED:
        columns = [c if c.shifted else c.model_copy(update={"by_period": ()}) for c in columns]
    return FeatureProfile(
        rows=cases.height,
        out_of=scorable.height,
        period_unit=when.unit,
        periods=tuple(when.names),
        columns=tuple(columns),
    )
