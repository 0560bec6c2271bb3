from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from scorewright.cli.main import main
from scorewright.settings.project import load_project

ROWS = 600
RANDOM = np.random.default_rng(0)
BAD = RANDOM.random(ROWS) < 0.2
NOISE = RANDOM.normal(size=ROWS)


@pytest.fixture
def draft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(columns, *options):
        pl.DataFrame(columns).write_csv("loans.csv")
        assert main(["init", "loans.csv", "--out", "project/p.toml", *options]) == 0
        return load_project("project/p.toml").settings

    return run


def test_roles_leaks_protected_columns_and_codes_are_proposed(draft):
    odd = 'a "b"\\\n\x7f = [é😀'
    settings = draft(
        {
            "customer_id": np.arange(ROWS) // 2,
            "LoanID": np.arange(ROWS),
            "applied_on": [date(2020, 1, 1) + timedelta(day) for day in range(ROWS)],
            "loan_status": np.where(
                BAD, "Charged Off", np.where(NOISE > 1, "Current", "Fully Paid")
            ),
            "prior_default": (NOISE > 1).astype(int),
            "Gender": np.where(NOISE > 0, "F", "M"),
            "account_age": RANDOM.integers(0, 200, ROWS),
            "days_employed": np.where(NOISE > 1, 365243, RANDOM.integers(0, 9_000, ROWS)),
            "last_payment_amount": NOISE,
            "nearly numbers": ["?!", *map(str, range(ROWS - 1))],
            odd: NOISE + 9 * BAD,
            f"{odd} too": np.where(NOISE > 1, -1, RANDOM.integers(0, 90, ROWS)),
            "^x$": NOISE,
        },
        *("--missing", "unknown"),
    )
    source, label, features = settings.applications, settings.label, settings.features
    assert (source.path, source.missing) == ("../loans.csv", ("unknown",))
    assert (source.id, source.customer, source.date) == ("LoanID", "customer_id", "applied_on")
    assert (label.column, label.bad, label.good) == (
        "loan_status",
        ("Charged Off",),
        ("Fully Paid",),
    )
    assert features.ignore == ("last_payment_amount", "nearly numbers", odd)
    assert features.protected == ("Gender",)
    assert features.specials == {"days_employed": (365243,), f"{odd} too": (-1,)}


@pytest.mark.parametrize(
    ("name", "values", "bad"),
    [
        ("is_bad", BAD, True),
        ("TARGET", BAD.astype(int), 1),
        ("is_good", (~BAD).astype(int), 0),
        ("defaulted", np.where(BAD, "Y", "N"), "Y"),
        ("result", np.where(BAD, "default", "no default"), "default"),
    ],
)
def test_the_label_points_the_right_way(draft, name, values, bad):
    assert draft({"x": NOISE, name: values}).label.bad == (bad,)


@pytest.mark.parametrize("columns", [{"target": ~BAD}, {"bad": BAD, "fraud": BAD}, {"y": NOISE}])
def test_an_unclear_label_is_left_to_the_user(draft, columns):
    with pytest.raises(ValueError, match="give one way to label"):
        draft({"x": NOISE, **columns})


def test_a_project_file_is_never_overwritten(draft, tmp_path):
    draft({"x": NOISE, "bad": BAD})
    (tmp_path / "loans.toml").write_text("mine")
    assert main(["init", "loans.csv"]) == 2
    assert (tmp_path / "loans.toml").read_text() == "mine"
