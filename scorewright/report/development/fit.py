"""How the card was arrived at: the method, the regression, and the fate of each candidate."""

from collections import Counter
from collections.abc import Iterator

from scorewright.core.card.conditions import number_text
from scorewright.core.fitting.options import Overrides
from scorewright.core.fitting.results import Candidate, Fate, Fit, Regression
from scorewright.report import blocks
from scorewright.report.blocks import Block, Row, Section, show
from scorewright.report.comparison import p_value, percent

MOST_CANDIDATES_PRINTED = 300
_METHODS = {
    "woe": "Each characteristic was binned on its own, and a logistic regression on the bins' "
    "weights of evidence gave the points.",
    "joint": "The bins and their points were learned for all characteristics together, with "
    "shrinkage, under the same rules as any other bins.",
}
_INPUTS = {
    "woe": "A safer bin has a higher WOE, so every coefficient but the intercept must be negative.",
    "joint": "This regression checks the points and does not set them. Its inputs are the card's "
    "own effects, so a coefficient below -1 shows shrinkage. They were learned on the same rows, "
    "which makes the p-values too small.",
}
_FATES: dict[Fate, str] = {
    "selected": "In the card",
    "not_selected": "Adds too little",
    "size_cap": "Past the cap on size",
    "wrong_sign": "Wrong sign",
    "vif": "Explained by others",
    "correlated": "Correlated",
    "unstable": "Unstable",
    "weak": "Weak",
    "missing": "Mostly missing",
    "unusable": "Unusable",
    "forced_out": "Forced out",
}


def fit_sections(fit: Fit) -> tuple[Section, Section]:
    model = blocks.section("Model", *_method(fit), *_regressions(fit), *_overrides(fit))
    return model, blocks.section("Selection", *_candidates(fit))


def _method(fit: Fit) -> Iterator[Block]:
    yield blocks.paragraph(f'The method is "{fit.method}". {_METHODS[fit.method]}')
    yield blocks.paragraph(fit.method_reason)
    if trial := fit.trial:
        where = f"{trial.folds} folds of {trial.rows:,} rows"
        gain = f"{100 * (trial.joint_gini - trial.woe_gini):+.2f}"
        error = f"standard error {100 * trial.standard_error:.2f}"
        yield blocks.key_figures(
            blocks.figure("Cross-validated Gini, woe", percent(trial.woe_gini), where),
            blocks.figure("Cross-validated Gini, joint", percent(trial.joint_gini), where),
            blocks.figure("Joint's gain, in points of Gini", gain, error),
        )


def _regressions(fit: Fit) -> Iterator[Block]:
    yield blocks.heading("Regression")
    sandwich = (
        " The weights differ, so standard errors take the sandwich form, and neither AIC nor BIC "
        "is valid."
    )
    yield blocks.paragraph(
        f"The log-odds of going bad, fitted on {fit.rows:,} development rows. "
        f"{_INPUTS[fit.method]}{sandwich if fit.regression.errors == 'sandwich' else ''}"
    )
    yield from _regression(fit.regression)
    if fit.second_stage:
        yield blocks.heading("Second stage")
        yield blocks.paragraph("These were held back, then fitted with the first stage frozen.")
        yield from _regression(fit.second_stage)


def _regression(regression: Regression) -> Iterator[Block]:
    yield blocks.table(
        {
            "Term": term.name,
            "Coefficient": show(term.coefficient, ".4f"),
            "Standard error": show(term.standard_error, ".4f"),
            "z": show(term.z, ".2f"),
            "p": p_value(term.p),
            "Odds ratio": show(term.odds_ratio, ".3f"),
        }
        for term in regression.terms
    )
    yield blocks.paragraph(
        f"Deviance {regression.deviance:,.1f}, against {regression.null_deviance:,.1f} with no "
        f"characteristic. AIC {show(regression.aic, ',.1f')}, BIC {show(regression.bic, ',.1f')}."
    )


def _overrides(fit: Fit) -> Iterator[Block]:
    rows = [(c.name, _in_words(c.overrides)) for c in fit.card.characteristics if c.overrides]
    rows += [(c.name, "forced out") for c in fit.candidates if c.fate == "forced_out"]
    yield blocks.heading("Overrides")
    if rows:
        yield blocks.table(
            {"Characteristic": name, "Set by the modeller": what} for name, what in rows
        )
    else:
        yield blocks.paragraph("The modeller overrode nothing in this card.")


def _in_words(overrides: Overrides) -> str:
    cuts, groups = overrides.cuts, overrides.groups or ()
    said = [
        overrides.force and f"forced {overrides.force}",
        cuts is not None and f"cuts at {', '.join(map(number_text, cuts)) or 'no value'}",
        groups and "groups " + " | ".join(", ".join(map(str, group)) for group in groups),
        overrides.trend and f"trend {overrides.trend}",
        overrides.method and f"binned by {overrides.method}",
        overrides.as_category and "read as categories",
    ]
    return "; ".join(str(part) for part in said if part)


def _candidates(fit: Fit) -> Iterator[Block]:
    fates = Counter(candidate.fate for candidate in fit.candidates)
    yield blocks.paragraph(
        f"Of {len(fit.candidates):,} candidates, {fates['selected']:,} entered the card. Each of "
        "the others is counted under the first test that it failed."
    )
    counts = (blocks.figure(name, show(fates[f])) for f, name in _FATES.items() if fates[f])
    yield blocks.key_figures(*counts)
    for candidate in fit.candidates:
        if candidate.fate == "selected" and candidate.flags:
            yield blocks.warning(" ".join(candidate.flags), f"{candidate.name}:")
    places = {fate: place for place, fate in enumerate(_FATES)}
    ordered = sorted(fit.candidates, key=lambda c: (places[c.fate], -(c.iv or 0), c.name))
    listed = blocks.table(map(_candidate, ordered), tones={_FATES["selected"]: "good"})
    if len(ordered) > MOST_CANDIDATES_PRINTED:
        yield blocks.collapsible("Every candidate", listed, printed=False)
    else:
        yield listed


def _candidate(candidate: Candidate) -> Row:
    return {
        "Candidate": candidate.name,
        "Fate": _FATES[candidate.fate],
        "IV": show(candidate.iv, ".3f"),
        "Missing": percent(candidate.missing_rate),
        "PSI": show(candidate.psi, ".3f"),
        "VIF": show(candidate.vif, ".2f"),
        "Why": candidate.reason,
    }
