import tomllib

import pytest
from pydantic import ValidationError

from scorewright.core.errors import InputError
from scorewright.settings.strategy import Cutoff, Grades

SEGMENT = 'segments = [{name = "web", when = "channel = \'web\'", approve = "ks"}]'


def test_rules_read_back_as_they_are_stored():
    cutoff = Cutoff(**tomllib.loads(f"approve = 560\nrefer = {{bad_rate = 0.1}}\n{SEGMENT}"))
    assert [request.approve.by for request in cutoff.requests] == ["ks", "score"]
    assert Cutoff.model_validate(cutoff.model_dump(mode="json")) == cutoff
    assert Cutoff(segments=cutoff.segments, approve="ks").overruled("560", "bad_rate=0.1") == cutoff


@pytest.mark.parametrize(
    "typed", ["", "best", "odds=", "odds=x", "bad_rate=5", "1e99", "5x", "nan"]
)
def test_a_mistyped_rule_is_bad_input(typed):
    with pytest.raises(InputError, match="approve"):
        Cutoff().overruled(typed, None)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("approve = {bad_rate = 5}", "5% is 0.05"),
        ("approve = {badrate = 0.1}", "Did you mean 'bad_rate'"),
        ("approve = {odds = 9, bads = 1}", "one target"),
        ("approve = true", "give a score"),
        ('approve = "profit"', "needs both gain"),
        ("gain = 1", "needs both gain"),
        ("refer = 500", "refer needs approve"),
        (SEGMENT, "applicants in none"),
        ("approve = 1\n" + SEGMENT.replace("channel =", "channel like"), "is not allowed"),
    ],
)
def test_a_cutoff_that_cannot_be_followed_is_refused(written, message):
    with pytest.raises(ValidationError, match=message):
        Cutoff(**tomllib.loads(written))


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ([{"max_pd": 0.2}, {"max_pd": 0.1}, {}], "safest grade to the riskiest"),
        ([{"lowest_score": 500}, {"lowest_score": 600}, {}], "safest grade to the riskiest"),
        ([{"max_pd": 0.1}, {"lowest_score": 500}, {}], "every grade but the last"),
        ([{}, {}], "every grade but the last"),
        ([{"max_pd": 0.1}, {"max_pd": 0.5}], "takes all the rest"),
        ([{"max_pd": 0.1, "pd": 0.2}, {}], "outside its bounds"),
    ],
)
def test_a_master_scale_must_rise_in_risk_and_cover_everyone(bounds, message):
    with pytest.raises(ValidationError, match=message):
        Grades(scale=[{"name": str(n)} | each for n, each in enumerate(bounds)])
