"""How well the score ranks in each sample, and what declining its lowest scores would catch."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.evaluation.ranking import Ranking, auc, ranking
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.score_bands import ScoreBands
from scorewright.core.evaluation.tally import Tally
from scorewright.core.evaluation.threshold import (
    Confusion,
    average_precision,
    capture_rate,
    lift,
    precision_recall,
)
from scorewright.report import blocks, charts
from scorewright.report.blocks import Block, Chart, Row, Section, show
from scorewright.report.comparison import Samples, interval, measures, percent, stacked
from scorewright.report.theme import OUTCOME_COLOURS

CURVE_POINTS = 60


def ranking_section(
    samples: Samples,
    with_indeterminates: Mapping[str, float | None],
    bands: ScoreBands | None = None,
) -> Section:
    found = {name: ranking(tally) for name, tally in samples.items()}
    statistics = {
        name: _statistics(name, tally, found[name], with_indeterminates)
        for name, tally in samples.items()
    }
    body: list[Block] = [
        blocks.paragraph(
            "AUC is the chance that a bad scores below a good. Gini rescales it, so that 0 is "
            "guessing and 100% is perfect. KS is the widest gap between the shares of bads and "
            "of goods at or below a score. Every rate is weighted."
        ),
        measures(statistics),
    ]
    ranked = {name: tally for name, tally in samples.items() if tally.has_both_classes}
    if ranked:
        bands = bands or ScoreBands.of_points(next(iter(ranked.values())))
        body += [
            _in_words(*list(ranked.items())[-1]),
            blocks.side_by_side(_roc_chart(ranked), _precision_chart(ranked)),
            blocks.side_by_side(
                *(_ks_chart(name, tally, found[name], bands) for name, tally in ranked.items())
            ),
            *_declining(ranked, bands),
        ]
    return blocks.section("Ranking", *body)


def _in_words(name: str, tally: Tally) -> Block:
    return blocks.note(
        f"In the {name.lower()} sample, a bad scores below a good {show(auc(tally), '.0%')} of the "
        f"time, and the riskiest fifth of accounts holds {show(capture_rate(tally, 0.2), '.0%')} "
        "of the bads."
    )


def _statistics(
    name: str, tally: Tally, found: Ranking, with_indeterminates: Mapping[str, float | None]
) -> Row:
    extra = {"Gini, indeterminates as good": percent(with_indeterminates.get(name))}
    return {
        "Rows": found.rows,
        "Bads": found.bads,
        "Bad rate": show(found.bad_rate, ".2%"),
        "AUC": show(found.auc, ".3f"),
        "AUC, 95% interval": interval(found.auc_interval, ".3f"),
        "Gini": percent(found.gini),
        "Gini, 95% interval": interval(found.gini_interval),
        **(extra if with_indeterminates else {}),
        "KS": percent(found.ks),
        "KS, 95% interval": interval(found.ks_interval),
        "Average precision": percent(average_precision(tally)),
    }


def _curve_points(tally: Tally) -> NDArray[np.intp]:
    """The scores to draw a curve through: a bounded number, and none for a lone extreme row."""
    cuts = tally.equal_cuts(min(CURVE_POINTS, max(tally.rows // FEWEST_SHOWN, 2)))
    return np.searchsorted(tally.scores, cuts) - 1


def _roc_chart(samples: Samples) -> Chart:
    def curve(tally: Tally) -> pl.DataFrame:
        at = [0, *(_curve_points(tally) + 1), -1]
        return pl.DataFrame(
            {"Goods declined": tally.good_curve[at], "Bads declined": tally.bad_curve[at]}
        )

    return charts.lines(
        stacked({name: curve(tally) for name, tally in samples.items()}),
        "Goods declined",
        "Bads declined",
        "Sample",
        title="ROC curve",
        caption="The further above the diagonal, the better. Curves that part show overfitting "
        "or drift.",
        x_format=".1%",
        y_format=".1%",
        diagonal=True,
        height=300,
    )


def _precision_chart(samples: Samples) -> Chart:
    def curve(tally: Tally) -> pl.DataFrame:
        precision, recall = precision_recall(tally)
        at = [*np.searchsorted(np.flatnonzero(tally.totals), _curve_points(tally)), -1]
        return pl.DataFrame({"Recall": recall[at], "Precision": precision[at]})

    return charts.lines(
        stacked({name: curve(tally) for name, tally in samples.items()}),
        "Recall",
        "Precision",
        "Sample",
        title="Precision and recall",
        caption="The share of the declined that are bad, against the share of bads declined. "
        "Each curve ends at its sample's bad rate.",
        x_format=".1%",
        y_format=".1%",
        height=300,
    )


def _ks_chart(name: str, tally: Tally, found: Ranking, bands: ScoreBands) -> Chart:
    peak = np.flatnonzero(tally.scores == found.ks_score)
    at = np.arange(len(tally.scores)) if bands.named else np.union1d(_curve_points(tally), peak)
    scores, reached = bands.shown(tally.scores[at]), "This risky or more"
    curves = {"Bads": tally.bad_curve[at + 1], "Goods": tally.good_curve[at + 1]}
    return charts.lines(
        stacked({n: pl.DataFrame({bands.title: scores, reached: y}) for n, y in curves.items()}),
        bands.title,
        reached,
        "Sample",
        title=f"KS: {name.lower()}",
        y_format=".1%",
        x_marks={f"KS {percent(found.ks)}": bands.shown(tally.scores[peak]).item()},
        colours=OUTCOME_COLOURS,
        height=210,
    )


def _declining(samples: Samples, bands: ScoreBands) -> Iterator[Block]:
    name, baseline = next(iter(samples.items()))
    above = baseline.scores[baseline.scores > (ranking(baseline).ks_score or 0.0)]
    if not len(above):
        return
    cutoff = float(above[0])
    yield blocks.heading("Declining the riskiest")
    yield blocks.paragraph(
        f"The confusion matrix declines {bands.below(cutoff)}, where KS peaks in "
        f"the {name.lower()} sample. That is no advice on a cut-off, since it ignores costs and "
        "volume. Accuracy is no test either: approving everyone scores well on it."
    )
    matrices = {name: _confusion(Confusion.at(tally, cutoff)) for name, tally in samples.items()}
    yield measures(matrices, "Confusion matrix, weighted")
    captured = {name: _captured(tally) for name, tally in samples.items()}
    yield measures(captured, "Share of all bads captured")


def _confusion(cells: Confusion) -> Row:
    return {
        "Bads declined": show(cells.bads_declined, ",.0f"),
        "Goods declined": show(cells.goods_declined, ",.0f"),
        "Bads approved": show(cells.bads_approved, ",.0f"),
        "Goods approved": show(cells.goods_approved, ",.0f"),
        "Precision: declined that are bad": percent(cells.precision),
        "Recall: bads that are declined": percent(cells.recall),
        "False positives: goods that are declined": percent(cells.false_positive_rate),
        "F1": percent(cells.f1),
        "Accuracy": percent(cells.accuracy),
    }


def _captured(tally: Tally) -> Row:
    return {
        f"In the riskiest {share:.0%}": f"{percent(capture_rate(tally, share))} "
        f"(lift {show(lift(tally, share), '.2f')})"
        for share in (0.05, 0.1, 0.2, 0.3, 0.5)
    }
