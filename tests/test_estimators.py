import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from scorewright import InputError, ScorecardClassifier, WoeEncoder
from support.applicants import TABLE_T, applicants, from_counts

EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": "Weights are sampling weights, not counts.",
    "check_classifiers_classes": "Text labels do not say which class is bad, so they are refused.",
}
X, Y = applicants()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [ScorecardClassifier(method="woe"), WoeEncoder()])
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator, expected_failed_checks=EXEMPT)


def test_polars_and_pandas_give_the_same_card():
    one, other = (ScorecardClassifier().fit(x, Y) for x in (X, X.to_pandas()))
    assert one.card_ == other.card_
    np.testing.assert_equal(
        one.predict_proba(X[:, ::-1])[:, 1], one.card_.score(X)["pd"].to_numpy()
    )


def test_pipelines_and_grid_searches():
    grid = {"woeencoder__binning": [{"max_bins": 2}, {"max_bins": 6}]}
    search = GridSearchCV(
        make_pipeline(WoeEncoder(), LogisticRegression()), grid, scoring="roc_auc"
    )
    assert search.fit(X, Y).best_params_ == {"woeencoder__binning": {"max_bins": 6}}
    grid = {"selection": [{"max_characteristics": 1}, None]}
    search = GridSearchCV(ScorecardClassifier(method="woe"), grid, scoring="roc_auc", cv=2)
    assert search.fit(X.to_pandas(), Y).best_params_ == {"selection": None}


def test_the_encoder_gives_each_value_its_woe():
    features, labels = from_counts(TABLE_T)
    encoded = WoeEncoder().set_output(transform="polars").fit_transform(features, labels)
    assert encoded["x"].unique(maintain_order=True).to_list() == pytest.approx(
        [-0.810930, 0.105361, 0.798508], abs=1e-6
    )


def test_rows_without_a_label_are_left_out_and_counted():
    labels = pd.Series(Y, dtype="Int64").mask(np.arange(len(Y)) < 500)
    model = ScorecardClassifier(method="woe").fit(X, labels)
    assert model.fit_.unlabelled_rows == 500
    assert model.card_ == ScorecardClassifier(method="woe").fit(X[500:], Y[500:]).card_


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (np.r_[2, Y[1:]], {}, "Only binary"),
        (np.where(Y, "bad", "good"), {}, "which is bad"),
        (Y * 0, {}, "no bads"),
        (Y[1:], {}, "2,999 labels for 3,000 rows"),
        (Y, {"pdo": 0}, "pdo"),
        (Y, {"binning": {"max_bin": 3}}, "binning.max_bin"),
        (Y, {"specials": {"incom": [0]}}, "Did you mean 'income'"),
        (Y, {"characteristics": {"age": {"cuts": [20, 10]}}}, "cuts must rise"),
        (Y, {"characteristics": {"age": {"cuts": [10, 10]}}}, "cuts must rise"),
        (Y, {"characteristics": {"home": {"groups": [["own"], ["own"]]}}}, "twice"),
    ],
)
def test_bad_input_is_refused(labels, settings, message):
    with pytest.raises(InputError, match=message):
        ScorecardClassifier(**settings).fit(X, labels)


def test_a_grid_sets_one_key_of_a_sub_table():
    model = ScorecardClassifier(binning={"min_share": 0.1})
    model.set_params(binning__max_bins=3, characteristics__age__trend="rising", pdo=40)
    assert (model.binning, model.pdo) == ({"min_share": 0.1, "max_bins": 3}, 40)
    assert model.characteristics == {"age": {"trend": "rising"}}
