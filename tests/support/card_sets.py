"""A set of cards written by hand, and synthetic loans with segments and a data source."""

import numpy as np
import polars as pl

from scorewright.core.card.card import Variant
from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.segments.outages import SourceInputs
from scorewright.core.segments.routing import SegmentConditions
from scorewright.core.strategy.policy import Policy, RejectRule, Threshold
from support.cards import card_of, categories, numbers

SEGMENTS = {"thin": "months < 12 or months is null", "O'Web": "channel = 'web' and not repeats"}


def hand_set(rules=True, down="status <> 'ok'", blank_share=0.1):
    """Under 30 or not: pooled 510/530, thin 400/440, web 300/303, without the bureau 520/525.

    The first two add 0 or 50 for the bureau, at 700.
    """
    bureau = numbers("bureau", [700], [0, 50], missing=-5)
    web = categories("home", {"own": 0}, otherwise=-7)
    adopted = [RejectRule(name="Too young", when=parse_predicate("age < 18"))] * rules
    return card_of(
        numbers("age", [30], [510, 530], missing=500),
        bureau,
        segments=SegmentConditions.named({n: parse_predicate(sql) for n, sql in SEGMENTS.items()}),
        sources=[
            SourceInputs(
                name="bureau",
                columns=["bureau"],
                blank_share=blank_share,
                down_when=down and parse_predicate(down),
            )
        ],
        variants=[
            Variant(segment="thin", characteristics=[numbers("age", [30], [400, 440]), bureau]),
            Variant(segment="O'Web", characteristics=[numbers("age", [30], [300, 303]), web]),
            Variant(down=["bureau"], characteristics=[numbers("age", [30], [520, 525])]),
        ],
        policy=Policy(cutoffs=[Threshold(segment="all", approve_from=450)], rules=adopted),
    )


def hand_rows():
    columns = ["age", "bureau", "months", "channel", "repeats", "status", "home"]
    rows = [
        (40, 750, 24, "branch", False, "ok", "own"),
        (40, 750, None, "web", False, "ok", "own"),
        (20, 750, 24, "web", False, "ok", "rent"),
        (20, None, 24, "web", None, None, "own"),
        (40, None, 3, "web", False, "timeout", "own"),
        (17, 750, 24, "never seen", True, "ok", "own"),
        (17, 600, 3, None, True, "ok", "own"),
    ]
    return pl.DataFrame(rows, schema=columns, orient="row")


def segmented_loans(rows=12_000, reversal=True, seed=0):
    """With `reversal`, tenure makes a broker's applicant riskier and anyone else safer."""
    rng = np.random.default_rng(seed)
    channel = rng.choice(["branch", "broker", "web", "kiosk"], rows, p=[0.33, 0.35, 0.3, 0.02])
    debt, tenure, bureau, enquiries = rng.normal(size=(4, rows)).round(2)
    sign = np.where((channel == "broker") & reversal, 1, -1)
    logit = -2 + 0.6 * debt + 0.7 * sign * tenure - 0.8 * bureau + 0.3 * enquiries
    return pl.DataFrame(
        {
            "key": np.arange(rows),
            "on": [f"2023-{1 + 12 * row // rows:02}-15" for row in range(rows)],
            "channel": channel,
            "debt": debt,
            "tenure": tenure,
            "bureau_score": bureau,
            "bureau_enquiries": enquiries,
            "bad": (rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(int),
        }
    )
