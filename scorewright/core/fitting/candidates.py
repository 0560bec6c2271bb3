"""The table that says what became of each column, and why."""

from collections.abc import Mapping

import numpy as np

from scorewright.core.binning.prebins import Prebinned
from scorewright.core.fitting.model import Model
from scorewright.core.fitting.options import CardOptions
from scorewright.core.fitting.results import Candidate
from scorewright.core.fitting.screening import WEAK_IV, screen_alone
from scorewright.core.fitting.shortlist import Shortlist

SUSPICIOUS_IV = 0.5


def candidates(
    table: Prebinned,
    short: Shortlist,
    model: Model,
    psis: Mapping[str, float],
    options: CardOptions,
) -> tuple[Candidate, ...]:
    """Those in the card first, then the others, each from the highest IV down."""
    verdicts, listed = short.dropped | model.dropped, []
    for name, binning in model.binnings.items():
        fate, reason = verdicts.get(name, ("selected", _why_selected(name, short, options)))
        flags = _flags(name, short, model, psis, options) if fate == "selected" else []
        if binning.iv > SUSPICIOUS_IV:
            flags.append(f"IV above {SUSPICIOUS_IV}: check for a leak, or make it a rule.")
        listed.append(
            Candidate(
                name=name,
                kind=binning.column.kind,
                fate=fate,
                reason=reason,
                missing_rate=binning.missing_rate,
                iv=binning.iv,
                psi=psis.get(name),
                vif=short.vifs.get(name),
                flags=tuple(flags),
            )
        )
    listed += [
        Candidate(name=c.name, kind=c.kind, fate="forced_out", reason="Forced out by the modeller.")
        for c in table.columns
        if c.overrides.force == "out"
    ]
    listed += [
        Candidate(name=name, kind=None, fate="unusable", reason=reason)
        for name, reason in table.unusable.items()
    ]
    return tuple(sorted(listed, key=lambda c: (c.fate != "selected", -(c.iv or 0), c.name)))


def _why_selected(name: str, short: Shortlist, options: CardOptions) -> str:
    if short.binnings[name].column.held:
        return "Kept from the earlier card."
    if name in short.forced:
        return "Forced in by the modeller."
    second = name in options.selection.second_stage
    return "Selected in the second stage." if second else "Selected."


def _flags(
    name: str, short: Shortlist, model: Model, psis: Mapping[str, float], options: CardOptions
) -> list[str]:
    flags, limits = [], options.screening
    if failed := screen_alone(short.binnings[name], short.sample, limits, model.method):
        why = "" if name in short.forced else " It stands in because no candidate passed."
        flags.append(failed[1] + why)
    if psis.get(name, 0) > limits.max_psi:
        flags.append(f"PSI {psis[name]:.3f} out of time is above {limits.max_psi:g}.")
    if short.vifs[name] > limits.max_vif:
        flags.append(f"VIF {short.vifs[name]:.1f} is above {limits.max_vif:g}.")
    binning = model.binnings[name]
    if binning.column.overrides.groups and not (binning.goods + binning.bads)[:-2].all():
        flags.append("One of its groups holds no development row. Check the spelling.")
    ordinary = slice(binning.ordinary)
    steps = np.diff(model.effects[name][ordinary]) * np.diff(binning.woe[ordinary])
    if model.method == "joint" and binning.iv < WEAK_IV and (steps < -1e-9).any():
        flags.append("Alone it has no trend. Its points show its effect given the others.")
    elif name in short.forced and model.effects[name] @ binning.woe < 0:
        flags.append("Wrong sign: its points run against its WOE.")
    if any(point.separated and name in design.names for design, point in model.stages):
        flags.append("The card separates goods from bads, so its points are held by a penalty.")
    return flags
