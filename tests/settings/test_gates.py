import pytest
from pydantic import ValidationError

from scorewright.core.evaluation.ranking import Ranking
from scorewright.core.evaluation.validation import gates_passed
from scorewright.settings.gates import Gates, check_gates, ranking_warnings

ABSENT, ONE_CLASS = Ranking(rows=0, bads=0), Ranking(rows=50, bads=0)


def found(gini=0.5, ks=0.4):
    return Ranking(rows=1000, bads=100, gini=gini, ks=ks)


def metrics(**changed):
    return {"development": found(), "validation": found(), "oot": found()} | changed


@pytest.mark.parametrize(
    ("changed", "passed"),
    [
        ({}, True),
        ({"validation": found(2 * 0.7 - 1, 0.3)}, True),
        ({"validation": found(gini=0.399)}, False),
        ({"validation": found(ks=0.299)}, False),
        ({"oot": found(gini=0.399)}, False),
        ({"oot": found(ks=0.299)}, False),
        ({"oot": ABSENT}, True),
        ({"validation": ONE_CLASS}, False),
        ({"development": found(gini=0.93)}, False),
    ],
)
def test_verdict(changed, passed):
    assert gates_passed(check_gates(Gates(), "application", metrics(**changed))) == passed


def test_a_missing_sample_is_not_assessed():
    results = check_gates(Gates(), "application", metrics(oot=ABSENT))
    assert [r.outcome for r in results if r.sample == "oot"] == ["not assessed"] * 2


def test_the_believable_gini_follows_the_kind_or_the_setting():
    high = metrics(development=found(gini=0.93))
    assert gates_passed(check_gates(Gates(), "behaviour", high))
    assert gates_passed(check_gates(Gates(max_gini=0.95), "application", high))


@pytest.mark.parametrize(
    ("kind", "changed", "words"),
    [
        ("application", {"oot": found(gini=0.46)}, None),
        ("application", {"oot": found(gini=0.44)}, "falls by 12%"),
        ("application", {"oot": found(gini=-0.2)}, "wrong way round"),
        ("application", {"oot": ONE_CLASS}, "not assessed"),
        ("application", {"validation": found(ks=0.65)}, "KS reaches 65.0%"),
        ("behaviour", {"validation": found(ks=0.65)}, None),
        ("behaviour", {"validation": found(ks=0.76)}, "Above 75%"),
    ],
)
def test_warnings(kind, changed, words):
    given = list(ranking_warnings(Gates(), kind, metrics(**changed)))
    assert [words in warning for warning in given] == ([True] if words else [])


@pytest.mark.parametrize("settings", [{"min_gini": 40}, {"max_gini": 0.3}])
def test_gates_that_no_card_could_meet_are_refused(settings):
    with pytest.raises(ValidationError):
        Gates(**settings)
