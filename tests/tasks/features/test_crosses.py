import numpy as np
import polars as pl
import pytest

from scorewright.core.features.crosses import CrossSample
from scorewright.settings.features import Crosses
from scorewright.storage.table import Table
from scorewright.tasks.features.building import build_features
from scorewright.tasks.features.crosses import learn_crosses
from support.features import TODAY, build


def test_the_worked_grid():
    rows = pl.DataFrame(
        {"a": ["low"] * 200 + ["high"] * 200, "b": (["low"] * 100 + ["high"] * 100) * 2}
    )
    labels = np.concatenate([np.arange(100) < bads for bads in (10, 30, 30, 10)]) * 1.0
    development = CrossSample(rows, labels, np.ones(400), {})
    tried = development.evaluate(development.learn("grid", ("a", "b")), tries=1)
    assert tried.iv == pytest.approx(0.421852, abs=1e-6)
    assert tried.kept


@pytest.mark.parametrize("interaction", [0, 1.5])
def test_only_a_planted_interaction_is_kept_and_it_rebuilds(tmp_path, interaction):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 6000))
    label = random.logistic(size=6000) < 0.5 * (a + b) + interaction * a * b - 1
    frame, _, defined = build(tmp_path, {"who": range(6000), "a": a, "b": b})
    features = Table.write(frame, tmp_path / "plain.parquet")
    cases = pl.DataFrame({"label": label * 1, "source_row": range(6000)}).with_columns(
        split=pl.lit("development"), weight=1.0, id=0, customer=0, observed_on=TODAY
    )
    sample = Table.write(cases, tmp_path / "sample.parquet")
    asked = Crosses(search=2, tree=[("a", "b")], ratio=[("a", "b")])
    crossed = learn_crosses.work(tmp_path, asked, defined, sample, features)
    assert [trial.kept for trial in crossed.tried] == [bool(interaction)] * 3
    expected, names = crossed.table.read(), crossed.definitions.names[-3:]
    stored = type(defined).model_validate_json(crossed.definitions.only(names).model_dump_json())
    assert (
        build_features.work(tmp_path, stored, sample, features, {})
        .table.read()
        .equals(expected.select(names))
    )
