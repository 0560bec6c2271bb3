"""What the chosen features mean, what was counted in building them, and the crosses tried."""

from collections.abc import Sequence

import polars as pl

from scorewright.core.features.crosses import CrossTrial
from scorewright.core.features.definitions import FeatureNote, FeatureSet
from scorewright.report.blocks import Block, Section, paragraph, section, table


def features_section(
    definitions: FeatureSet,
    chosen: Sequence[str],
    notes: Sequence[FeatureNote],
    tried: Sequence[CrossTrial] = (),
) -> Section:
    words = definitions.descriptions
    meanings = pl.DataFrame({"Feature": chosen, "Meaning": [words[name] for name in chosen]})
    blocks: list[Block] = [table(meanings, title="The card's features")]
    if notes:
        counted = [{"Source": n.subject, "Finding": n.finding, "Count": n.count} for n in notes]
        blocks.append(table(pl.DataFrame(counted), title="Counted in building", grouped=True))
    if tried:
        trials = [
            {"Cross": t.name, "IV": t.iv, "Gain": t.gain, "p": t.p, "Kept": t.kept} for t in tried
        ]
        formats = {"IV": ".3f", "Gain": ".2%", "p": ".2g"}
        blocks += [
            table(pl.DataFrame(trials), formats, title="Crosses tried"),
            paragraph(
                "Gain is the share of deviance that a cross removes from a model of its parents."
            ),
        ]
    return section("Features", *blocks)
