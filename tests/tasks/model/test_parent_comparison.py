import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from scorewright.report.development.parent import parent_section, parent_warnings
from scorewright.tasks.model.renewal import compare_with_parent
from support.judged import fitted, stored, synthetic_cases
from support.results import stored_again


def test_a_worse_card_is_warned_of_from_the_stored_results(tmp_path):
    sample, features = synthetic_cases()
    parent = fitted(sample, features).card
    card = fitted(sample, features.with_columns(-pl.col("income"))).card
    sample = sample.with_columns(fitted_before=pl.lit(True))
    found = compare_with_parent.work(tmp_path, parent, card, *stored(tmp_path, sample, features))
    results = stored_again(found)

    held = sample.hstack(card.scores(features)).filter(split="oot")
    auc = roc_auc_score(held["label"], -held["score"], sample_weight=held["weight"])
    assert results.samples["oot"].new.gini == pytest.approx(2 * auc - 1)
    *worse, overlap = parent_warnings(results)
    assert [warning.split(":")[0] for warning in worse] == ["Validation", "Out-of-time"]
    assert "fitted on 100% of the rows" in overlap
    assert parent_section(results, "a", parent) == parent_section(found, "a", parent)
