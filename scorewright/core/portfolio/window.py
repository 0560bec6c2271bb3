"""Choosing the performance window from the pooled vintage curve."""

from collections.abc import Sequence

from scorewright.core.value import Value

LOOK_AHEAD = 3
FLAT_GROWTH = 0.05
# A stray early bad makes a plateau before the curve has begun to rise. That is no maturity.
LEAST_EMERGED = 0.1


class Window(Value):
    months: int
    mature: bool
    flat_after: int | None
    # The share of the curve's last value that has emerged by the end of the window.
    captured: float | None
    reason: str


def late_share(curve: Sequence[float], mob: int) -> float:
    """(F(m+3) - F(m)) / F(m+3): the share of bads that arrive in the three months after m."""
    later = curve[mob + LOOK_AHEAD]
    return round((later - curve[mob]) / later, 12)


def maturity_point(curve: Sequence[float], above: float = 0.0) -> int | None:
    """The first MOB at which the curve exceeds `above` and then is flat. `curve[m]` is F(m)."""
    for mob in range(len(curve) - LOOK_AHEAD):
        if curve[mob] > above and late_share(curve, mob) <= FLAT_GROWTH:
            return mob
    return None


def choose_window(
    curve: Sequence[float], observed: Sequence[float], given: int | None = None
) -> Window:
    """Three months past the maturity point, if half of the accounts are that old.

    Otherwise the longest window that half of them have completed. `observed[m]` is the weight of
    the accounts followed to MOB m. A `given` window is kept, and checked for maturity.
    """
    longest = max(m for m, seen in enumerate(observed) if round(seen / observed[0], 12) >= 0.5)
    flat_after = maturity_point(curve, LEAST_EMERGED * curve[longest])
    if flat_after is None:
        finding = "The curve does not flatten within the data."
    else:
        finding = (
            f"The curve is flat after MOB {flat_after}: the next {LOOK_AHEAD} months add only "
            f"{late_share(curve, flat_after):.1%} of the bads."
        )

    if given is not None:
        months, mature = given, flat_after is not None and given >= flat_after
        choice = f"The project sets the window to MOB {months}."
    elif flat_after is not None and flat_after + LOOK_AHEAD <= longest:
        months, mature = flat_after + LOOK_AHEAD, True
        choice = f"The window runs to MOB {months}."
    else:
        months, mature = max(longest, 1), False
        choice = (
            f"The window runs to MOB {months}, since a longer one would leave under half of the "
            "accounts with a label."
        )

    captured = curve[months] / curve[-1] if months < len(curve) and curve[-1] > 0 else None
    return Window(
        months=months,
        mature=mature,
        flat_after=flat_after,
        captured=captured,
        reason=f"{finding} {choice} {_verdict(mature, captured)}",
    )


def _verdict(mature: bool, captured: float | None) -> str:
    verdict = "It is mature" if mature else "It is not mature"
    if captured is None:
        return f"{verdict}."
    return f"{verdict}, and captures {captured:.0%} of the curve's last value."
