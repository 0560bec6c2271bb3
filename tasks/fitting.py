"""From the development sample's features to a card."""

from pathlib import Path

from scorewright.core.features import FeatureSet
from scorewright.core.fitting.fit import Fit, fit_card
from scorewright.core.options import CardOptions
from scorewright.storage.table import Table
from scorewright.tasks.step import step


def special_numbers(definitions: FeatureSet) -> dict[str, list[float]]:
    """The special codes that the card gives a bin each. A word is a category already."""
    return {
        name: numbers
        for name, codes in definitions.specials.items()
        if name in definitions.names and (numbers := [c for c in codes if not isinstance(c, str)])
    }


@step("Bin and fit the card")
def fit_on_development(
    out: Path,
    sample: Table,
    features: Table,
    definitions: FeatureSet,
    options: CardOptions,
    seed: int,
) -> Fit:
    """Learn on development alone. Of the out-of-time sample only the features are seen."""
    cases = sample.read(["customer", "weight", "label", "split"])
    development, later = (cases["split"].eq_missing(name) for name in ("development", "oot"))
    candidates = features.read(definitions.names)
    parts = [candidates.filter(rows) for rows in (development, later)]
    del candidates
    rows = cases.filter(development)
    fit = fit_card(
        parts[0],
        rows["label"],
        rows["weight"],
        options,
        specials=special_numbers(definitions),
        later=parts[1] if later.any() else None,
        later_weights=cases["weight"].filter(later) if later.any() else None,
        groups=rows["customer"],
        seed=seed,
    )
    return _described(fit, definitions)


def _described(fit: Fit, definitions: FeatureSet) -> Fit:
    characteristics = tuple(
        each.model_copy(update={"description": definitions.descriptions[each.name]})
        for each in fit.card.characteristics
    )
    card = fit.card.model_copy(update={"characteristics": characteristics})
    return fit.model_copy(update={"card": card})
