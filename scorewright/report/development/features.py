"""What the chosen features mean, what was counted in building them, and the crosses tried."""

from collections.abc import Sequence

from scorewright.core.features.crosses import CrossTrial
from scorewright.core.features.definitions import FeatureNote, FeatureSet
from scorewright.report import blocks
from scorewright.report.blocks import Block, Section


def features_section(
    definitions: FeatureSet,
    chosen: Sequence[str],
    notes: Sequence[FeatureNote],
    tried: Sequence[CrossTrial] = (),
) -> Section:
    words = definitions.descriptions
    meanings = ({"Feature": name, "Meaning": words[name]} for name in chosen)
    body: list[Block] = [blocks.table(meanings, title="The card's features")]
    if notes:
        counted = [{"Source": n.subject, "Finding": n.finding, "Count": n.count} for n in notes]
        body.append(blocks.table(counted, title="Counted in building", grouped=True))
    if tried:
        trials = [
            {"Cross": t.name, "IV": t.iv, "Gain": t.gain, "p": t.p, "Kept": t.kept} for t in tried
        ]
        gain = "Gain is the share of deviance that a cross removes from a model of its parents."
        formats = {"IV": ".3f", "Gain": ".2%", "p": ".2g"}
        body += [blocks.table(trials, formats, title="Crosses tried"), blocks.paragraph(gain)]
    return blocks.section("Features", *body)
