import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from scorewright.core.binning.prebins import prebin
from scorewright.core.binning.sample import Sample
from scorewright.core.card.predicates import matches
from scorewright.core.errors import InputError
from scorewright.core.fitting.fit import fit_card
from scorewright.core.fitting.options import BinningOptions, CardOptions
from scorewright.core.segments.by_values import segments_by_values
from scorewright.core.segments.cells import path_condition
from scorewright.core.segments.clusters import axes_of, points_of, segments_by_clusters
from scorewright.core.segments.routing import Routing
from scorewright.core.segments.tree import segments_by_tree

COARSE = CardOptions(binning=BinningOptions(prebins=10))


def test_every_value_has_one_segment_and_unseen_ones_the_last():
    routing = segments_by_values(pl.Series("c", ["web"] * 150 + ["other"] * 50 + ["rare", None]))
    assert routing.names == ("other", "web", "(other)")
    new = pl.DataFrame({"c": ["web", "other", "rare", "new", None]})
    assert routing.assign(new).tolist() == [1, 0, 2, 2, 2]


def test_a_number_is_one_value_in_any_type():
    routing = segments_by_values(pl.Series("term", [36, 60] * 50))
    assert routing.names == ("36", "60", "other")
    assert routing.assign(pl.DataFrame({"term": [60.0, float("nan")]})).tolist() == [1, 2]


def test_a_continuous_column_is_refused():
    with pytest.raises(InputError, match="'income' has 1,000 values"):
        segments_by_values(pl.Series("income", range(1000)))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from(["x", "c"]))
def test_a_condition_picks_exactly_its_cells(data, name):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "x": rng.choice([*range(20), -9, 7.5, np.nan], 600),
            "c": [*rng.choice(["a", "b", "c"], 590).tolist(), "rare", *[None] * 9],
        }
    )
    columns = {c.name: c for c in prebin(frame, None, COARSE, {"x": [-9, 7.5]}).columns}
    column, size = columns[name], len(columns[name].conditions)
    cells = np.array(data.draw(st.lists(st.booleans(), min_size=size, max_size=size)))
    if name == "x":
        low, high = sorted(data.draw(st.tuples(*[st.integers(0, column.ordinary)] * 2)))
        cells[: column.ordinary] = [low <= cell < high for cell in range(column.ordinary)]
    cells[-1] |= not cells.any()
    picked = matches(path_condition({name: cells}, columns), frame)
    assert picked.to_list() == cells[column.cells].tolist()


def tree_for(flipped, depth=2):
    rng = np.random.default_rng(0)
    rows = 12_000
    frame = pl.DataFrame(
        {name: rng.normal(size=rows) for name in ("strong", "tenure", "age", "noise")}
        | {"channel": rng.choice(["branch", "broker", "web"], rows)}
    )
    sign = np.where(flipped(frame), -1, 1)
    logit = -2 + 1.2 * frame["strong"].to_numpy() + 0.5 * sign * frame["tenure"].to_numpy()
    labels = (rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(float)
    pds = fit_card(frame, labels, options=CardOptions(method="woe")).card.score(frame)["pd"]
    sample = Sample.of(prebin(frame, None, COARSE), labels, np.ones(rows))
    return segments_by_tree(sample, pds.to_numpy(), {}, frame.columns, depth, 50), frame


@pytest.mark.parametrize(
    "flipped", [lambda frame: frame["channel"] == "broker", lambda frame: frame["age"] < -0.5]
)
def test_the_tree_finds_the_reversal_and_not_the_strongest_characteristic(flipped):
    routing, frame = tree_for(flipped)
    assert len(routing.names) == 2
    assert adjusted_rand_score(routing.assign(frame), flipped(frame)) > 0.9


def test_with_no_reversal_the_tree_stops_at_its_first_split():
    assert len(tree_for(lambda frame: False, depth=3)[0].names) == 2


def clusters_of(method, points, weights=None, **options):
    frame = pl.DataFrame(points, schema=["x", "y"])
    weights = np.ones(len(points)) if weights is None else weights
    axes = axes_of(frame, weights, {"x": [-999]})
    found = segments_by_clusters(method, axes, points_of(axes, frame, weights, 0), **options)
    return TypeAdapter(Routing).validate_json(found.model_dump_json()), frame


def blobs(rows=900):
    rng = np.random.default_rng(0)
    truth = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    return (np.array([[0, 0], [9, 1], [4, 9]])[truth] + rng.normal(size=(rows, 2))) * [
        1,
        1e4,
    ], truth


@pytest.mark.parametrize(
    "method", ["k_means", "gaussian_mixture", "mean_shift", "hierarchical", "dbscan"]
)
def test_each_method_finds_planted_clusters_and_places_any_row(method):
    points, truth = blobs()
    routing, frame = clusters_of(method, points)
    assert (routing.assign(frame) == truth).mean() > 0.99
    odd = pl.DataFrame({"x": [None, -999.0, np.inf], "y": [0.0, 0.0, 0.0]})
    missing, special, far = routing.assign(odd).tolist()
    assert (special, far) == (missing, 1)
    assert [routing.assign(frame[row]).item() for row in range(20)] == list(
        routing.assign(frame)[:20]
    )


def test_stored_gaussians_agree_with_scikit_learn():
    rng = np.random.default_rng(1)
    points = rng.normal(size=(1500, 2)) * np.where(rng.random((1500, 1)) < 0.7, [4, 0.4], [0.4, 4])
    routing, frame = clusters_of("gaussian_mixture", points @ [[1, 0.5], [0, 1]], count=2)
    placed = np.column_stack([axis.place(frame) for axis in routing.axes])
    expected = GaussianMixture(2, reg_covar=0.05, random_state=0).fit_predict(placed)
    assert adjusted_rand_score(routing.assign(frame), expected) > 0.995


def test_centres_trace_a_bent_cluster():
    points, truth = make_moons(2000, noise=0.04, random_state=0)
    routing, frame = clusters_of("dbscan", points, radius=0.2)
    assert adjusted_rand_score(routing.assign(frame), truth) == 1


def test_weights_decide_which_cluster_is_largest():
    points, truth = blobs()
    routing, frame = clusters_of("k_means", points, np.where(truth == 2, 10.0, 1.0), count=3)
    assert set(routing.assign(frame)[truth == 2]) == {0}


def test_one_cluster_is_a_message():
    with pytest.raises(InputError, match="single cluster in x, y"):
        clusters_of("dbscan", blobs()[0], radius=50)
