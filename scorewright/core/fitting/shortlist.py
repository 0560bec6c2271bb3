"""Every binned candidate, passed through the screens: the start that both methods share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scorewright.core.binning.merging import Binning
from scorewright.core.binning.sample import Sample
from scorewright.core.errors import InputError
from scorewright.core.fitting.logistic import Design
from scorewright.core.fitting.options import CardOptions, Method
from scorewright.core.fitting.results import Verdicts
from scorewright.core.fitting.screening import correlations, screen_alone, screen_together
from scorewright.core.values.columns import by_name


class NoCardError(InputError):
    """The candidates cannot tell goods from bads."""


@dataclass(frozen=True)
class Shortlist:
    sample: Sample
    binnings: dict[str, Binning]
    passed: list[str]  # those forced in, then from the highest IV down
    forced: list[str]
    dropped: Verdicts
    vifs: dict[str, float]


def shortlist(
    sample: Sample,
    binnings: Sequence[Binning],
    unstable: Verdicts,
    options: CardOptions,
    method: Method,
) -> Shortlist:
    ranked = sorted(binnings, key=lambda b: (-round(b.iv, 10), by_name(b.name)))
    named = {binning.name: binning for binning in ranked}
    forced = [binning.name for binning in ranked if binning.column.forced]
    dropped: Verdicts = {}
    for name, binning in named.items():
        if name in forced and binning.iv <= 0:
            raise NoCardError(
                f"'{name}' must be in the card, but its bins do not differ in bad rate. "
                "Give it cuts or groups, or relax the bin rules."
            )
        if name not in forced and (
            verdict := screen_alone(binning, sample, options.screening, method)
        ):
            dropped[name] = verdict
    dropped = {n: v for n, v in unstable.items() if n in named and n not in forced} | dropped
    held_back = options.selection.second_stage
    if all(name in dropped or name in held_back for name in named):
        del dropped[_best_of_the_weak(named, dropped, [*unstable, *held_back])]
    names = [name for name in named if name not in dropped]
    names.sort(key=lambda name: (name not in forced, name in held_back))
    correlation = correlations(Design.of(sample, named, {n: named[n].woe for n in names}))
    redundant, vifs = screen_together(names, correlation, forced, options.screening)
    passed = [name for name in names if name not in redundant]
    return Shortlist(sample, named, passed, forced, dropped | redundant, vifs)


def _best_of_the_weak(binnings: Mapping[str, Binning], dropped: Verdicts, barred: list[str]) -> str:
    """A poor card, flagged as such, says more than none."""
    for name, binning in binnings.items():
        if name not in barred and dropped[name][0] == "weak" and binning.iv > 0:
            return name
    reasons = " ".join(f"'{name}': {why}" for name, (_, why) in list(dropped.items())[:5])
    raise NoCardError(f"No candidate feature can make a card. {reasons}".strip())
