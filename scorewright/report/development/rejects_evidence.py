"""The tables that compare the methods of reject inference. Observed and assumed stay apart."""

from collections.abc import Callable, Iterator, Mapping

import polars as pl

from scorewright.core.evaluation.ranking import Z_95
from scorewright.core.rejects.bayesian import PosteriorSummary
from scorewright.core.rejects.comparison import Change, MethodComparison, MethodFigures
from scorewright.core.rejects.options import USUAL_UPLIFT, InferenceOptions
from scorewright.core.rejects.results import InferenceResults
from scorewright.report import charts
from scorewright.report.blocks import (
    ABSENT,
    Block,
    TextTable,
    collapsible,
    heading,
    paragraph,
    show,
    table,
)
from scorewright.report.comparison import interval, percent
from scorewright.report.development.rejects_words import NAMES, remarks, sensitivity, troubles


def observed(comparison: MethodComparison, options: InferenceOptions) -> Iterator[Block]:
    yield heading("On observed outcomes")
    yield _by_method(
        comparison,
        {
            "Gini on accepts": lambda f: percent(f.accepts_gini),
            "Change, in points": lambda f: _change(f.gini_change, 100, ".2f"),
            "Kickout": lambda f: show(f.kickout, ".3f"),
            "Change": lambda f: _change(f.kickout_change, 1, ".3f"),
            "Finding": lambda f: f.finding or ABSENT,
        },
    )
    yield paragraph(
        "Validation and out of time, pooled; changes are from no inference, with 95% intervals. "
        "The Gini on accepts favours the card that was fitted on accepts alone. For kickout, that "
        f"card approves the best {options.kickout_approval:.0%} of accepts and each method the "
        f"same {options.kickout_match} of all applicants: it is the share of those bads now turned "
        "away less the share of those goods. It says nothing of the rejects let in, and any "
        "reshuffle tends to raise it. So a gain needs a higher Gini and no lower kickout, by a "
        "wider margin than the interval, since five methods are tested."
    )


def assumed(comparison: MethodComparison) -> Iterator[Block]:
    def newly(figure: str) -> Callable[[MethodFigures], str]:
        return lambda f: percent(getattr(f.newly_approved, figure) if f.newly_approved else None)

    yield heading("What each method assumes and forecasts")
    yield _by_method(
        comparison,
        {
            "Inferred bad rate": lambda f: percent(f.inferred_bad_rate),
            "Known to inferred odds": lambda f: show(f.odds_ratio, ".2f"),
            "Rejects' mean PD": lambda f: percent(f.rejects_mean_pd),
            "Newly approved": newly("share"),
            "Their forecast bad rate": newly("forecast_bad_rate"),
            "Observed bad rate of those displaced": newly("displaced_bad_rate"),
        },
    )
    yield paragraph(
        "Only the last column is observed. The ratio of odds must be above 1, and from 2 to 4 is "
        "usual; there is none where no goods are inferred. Newly approved are the holdout's "
        "rejects that a card takes at the old approval rate, as a share of all applicants."
    )
    for name, figures in comparison.methods.items():
        for said in (*remarks(figures), *troubles(figures)):
            yield paragraph(f"{NAMES[name]}: {said}")


def bayesian(results: InferenceResults) -> Iterator[Block]:
    def drawn(metric: str, spec: str) -> Callable[[MethodFigures], str]:
        return lambda f: _drawn(getattr(f.bayesian, metric) if f.bayesian else None, spec)

    comparison, prior_source = results.comparison, _prior_source(results)
    if (baseline := comparison.methods["none"].bayesian) is None or not prior_source:
        return
    yield heading("Bayesian evaluation")
    yield _by_method(
        comparison,
        {
            "AUC": drawn("auc", ".4f"),
            "Change in AUC": drawn("auc_gain", "+.4f"),
            "Brier score": drawn("brier", ".4f"),
        },
    )
    yield paragraph(
        f"All holdout applicants, with the rejects' outcomes drawn {baseline.draws:,} times: the "
        f"mean, and the range of 95% of the draws. A reject's prior is {prior_source}. These "
        "figures are only as good as that prior, and favour the cards that resemble it, so they "
        "have no part in the findings."
    )


def _prior_source(results: InferenceResults) -> str:
    if (priors := results.priors) is None:
        return ""
    base = "the old score's PD" if priors.uplift_on_old_score else "the accepts' bad rate"
    counts = {
        "its outcome on the other product": priors.other_product,
        "the PD in the prior column": priors.prior_column,
        f"{results.options.uplift or USUAL_UPLIFT:g} times {base}": priors.by_uplift,
    }
    return ", or else ".join(words for words, count in counts.items() if count)


def sweep(comparison: MethodComparison, options: InferenceOptions) -> Iterator[Block]:
    yield heading("The sweep over the uplift")
    method = NAMES["parcelling" if options.method == "parcelling" else "fuzzy"]
    yield paragraph(
        f"{method} on the known card's bins, with rejects going bad so many times as often as "
        f"accepts of equal score. {sensitivity(comparison)}"
    )
    frame = pl.DataFrame(
        {
            "Uplift": point.uplift,
            "Known to inferred odds": point.odds_ratio,
            "Approval rate": point.approval_rate,
            "Forecast bad rate": point.expected_bad_rate,
            "Swapped in": point.swapped_in,
            "Swapped out": point.swapped_out,
        }
        for point in comparison.sweep
    )
    formats = {"Uplift": "g", "Known to inferred odds": ".2f"}
    yield table(frame, formats | dict.fromkeys(frame.columns[2:], ".1%"))
    columns = {f"Uplift {point.uplift:g}": point.coefficients for point in comparison.sweep}
    terms = pl.DataFrame({"Term": comparison.sweep_terms} | columns)
    yield collapsible("Coefficients at each uplift", table(terms, dict.fromkeys(columns, ".3f")))


def points(comparison: MethodComparison) -> Iterator[Block]:
    moved = {NAMES[name]: each for name, each in comparison.methods.items() if each.points_moved}
    if not moved:
        return
    yield heading("How the points moved")
    shifts = pl.DataFrame(
        {"Method": name, "Applicants": group, "Change in mean score": change or 0.0}
        for name, each in moved.items()
        for group, change in (
            ("Accepts", each.accepts_score_change),
            ("Rejects", each.rejects_score_change),
        )
    )
    yield charts.bars(
        shifts,
        "Method",
        "Change in mean score",
        "Applicants",
        title="Mean score in development against no inference, in points",
        y_format="+.0f",
    )
    names = list({name: None for each in moved.values() for name in each.points_moved})
    columns = {m: [each.points_moved.get(name) for name in names] for m, each in moved.items()}
    yield table(
        pl.DataFrame({"Characteristic": names} | columns),
        dict.fromkeys(columns, ".1f"),
        title="Mean absolute change in an applicant's points, less any shift of all bins alike",
    )


def _by_method(
    comparison: MethodComparison, cells: Mapping[str, Callable[[MethodFigures], str]]
) -> TextTable:
    frame = pl.DataFrame(
        {"Method": NAMES[name]} | {column: cell(each) for column, cell in cells.items()}
        for name, each in comparison.methods.items()
    )
    return table(frame, dict.fromkeys(cells, ">"), tones={"gain": "good", "loss": "bad"})


def _change(change: Change | None, scale: float, spec: str) -> str:
    if change is None:
        return ABSENT
    return f"{scale * change.value:+{spec}} ± {scale * Z_95 * change.standard_error:{spec}}"


def _drawn(drawn: PosteriorSummary | None, spec: str) -> str:
    return ABSENT if drawn is None else f"{drawn.mean:{spec}} ({interval(drawn.interval, spec)})"
