"""How the card was arrived at: the method, the regression, and the fate of each candidate."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from scorewright.core.card.conditions import number_text
from scorewright.core.fitting.options import Overrides
from scorewright.core.fitting.results import Fate, Fit, Regression
from scorewright.report.blocks import (
    Block,
    Section,
    collapsible,
    figure,
    heading,
    key_figures,
    paragraph,
    section,
    show,
    table,
    warning,
)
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
    model = section("Model", *_method(fit), *_regressions(fit), *_overrides(fit))
    return model, section("Selection", *_candidates(fit))


def _method(fit: Fit) -> Iterator[Block]:
    yield paragraph(f'The method is "{fit.method}". {_METHODS[fit.method]}')
    yield paragraph(fit.method_reason)
    if trial := fit.trial:
        where = f"{trial.folds} folds of {trial.rows:,} rows"
        gain = f"{100 * (trial.joint_gini - trial.woe_gini):+.2f}"
        error = f"standard error {100 * trial.standard_error:.2f}"
        yield key_figures(
            figure("Cross-validated Gini, woe", percent(trial.woe_gini), where),
            figure("Cross-validated Gini, joint", percent(trial.joint_gini), where),
            figure("Joint's gain, in points of Gini", gain, error),
        )


def _regressions(fit: Fit) -> Iterator[Block]:
    yield heading("Regression")
    errors = {
        "model": "",
        "sandwich": " The weights differ, so standard errors take the sandwich form, and neither "
        "AIC nor BIC is valid.",
    }[fit.regression.errors]
    yield paragraph(
        f"The log-odds of going bad, fitted on {fit.rows:,} development rows. "
        f"{_INPUTS[fit.method]}{errors}"
    )
    yield from _regression(fit.regression)
    if fit.second_stage:
        yield heading("Second stage")
        yield paragraph("These were held back, then fitted with the first stage frozen.")
        yield from _regression(fit.second_stage)


def _regression(regression: Regression) -> Iterator[Block]:
    frame = pl.DataFrame(
        {
            "Term": term.name,
            "Coefficient": term.coefficient,
            "Standard error": term.standard_error,
            "z": term.z,
            "p": p_value(term.p),
            "Odds ratio": term.odds_ratio,
        }
        for term in regression.terms
    )
    formats = {"Coefficient": ".4f", "Standard error": ".4f", "Odds ratio": ".3f"}
    yield table(frame, formats | {"z": ".2f", "p": ">"})
    yield paragraph(
        f"Deviance {regression.deviance:,.1f}, against {regression.null_deviance:,.1f} with no "
        f"characteristic. AIC {show(regression.aic, ',.1f')}, BIC {show(regression.bic, ',.1f')}."
    )


def _overrides(fit: Fit) -> Iterator[Block]:
    rows = [(c.name, _in_words(c.overrides)) for c in fit.card.characteristics if c.overrides]
    rows += [(c.name, "forced out") for c in fit.candidates if c.fate == "forced_out"]
    yield heading("Overrides")
    if rows:
        frame = pl.DataFrame(rows, schema=["Characteristic", "Set by the modeller"], orient="row")
        yield table(frame)
    else:
        yield paragraph("The modeller overrode nothing in this card.")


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
    yield paragraph(
        f"Of {len(fit.candidates):,} candidates, {fates['selected']:,} entered the card. Each of "
        "the others is counted under the first test that it failed."
    )
    yield key_figures(*(figure(name, show(fates[f])) for f, name in _FATES.items() if fates[f]))
    for candidate in fit.candidates:
        if candidate.fate == "selected" and candidate.flags:
            yield warning(" ".join(candidate.flags), f"{candidate.name}:")
    places = {fate: place for place, fate in enumerate(_FATES)}
    ordered = sorted(fit.candidates, key=lambda c: (places[c.fate], -(c.iv or 0), c.name))
    frame = pl.DataFrame(
        [(c.name, _FATES[c.fate], c.iv, c.missing_rate, c.psi, c.vif, c.reason) for c in ordered],
        schema={"Candidate": str, "Fate": str}
        | dict.fromkeys(("IV", "Missing", "PSI", "VIF"), float)
        | {"Why": str},
        orient="row",
    )
    formats = {"IV": ".3f", "Missing": ".1%", "PSI": ".3f", "VIF": ".2f"}
    listed = table(frame, formats, tones={_FATES["selected"]: "good"})
    if frame.height > MOST_CANDIDATES_PRINTED:
        yield collapsible("Every candidate", listed, printed=False)
    else:
        yield listed
