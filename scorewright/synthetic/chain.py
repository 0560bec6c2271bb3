"""The Markov chain that moves an account through the buckets, and the true PD that it implies.

A state is a bucket from M0 to M7, and then the months since write-off.
"""

from functools import cache

import numpy as np

from scorewright.core.portfolio.roll_rates import WORST_BUCKET
from scorewright.synthetic.plan import Floats, Integers

WRITTEN_OFF = WORST_BUCKET + 1
RECOVERY_MONTHS = 6
STATES = WRITTEN_OFF + RECOVERY_MONTHS + 1

WORSEN, STAY, IMPROVE, CURE, CLOSE = range(5)

# The spread of the risk that no application shows, which makes past arrears predict future ones.
HIDDEN_RISK = 0.7
RISK_LEVELS = np.linspace(-8, 8, 321)

# By bucket: the log odds of missing the next payment at zero risk, and their slope in the risk.
_MISS = np.array([-3.1, -0.6, 0.85, 1.5, 1.9, 2.2, 2.4, 3.0])
_SLOPE = np.array([0.7, 0.6, 0.3, 0.2, 0.15, 0.1, 0.1, 0.0])


def risk_level(risk: Floats) -> Integers:
    """The position of the nearest of `RISK_LEVELS`."""
    steps = (risk - RISK_LEVELS[0]) / (RISK_LEVELS[1] - RISK_LEVELS[0])
    return np.asarray(np.clip(np.round(steps), 0, len(RISK_LEVELS) - 1), dtype=np.int64)


@cache
def move_chances(mob: int) -> Floats:
    """The chance of each move into this MOB, by risk level and state."""
    log_odds = _MISS + _SLOPE * RISK_LEVELS[:, None]
    # Seasoning: slips turn serious mostly in the first months, so the vintage curve flattens.
    log_odds[:, 1] -= 3.4 / (1 + np.exp((8.5 - mob) / 1.1))
    worsen = 1 / (1 + np.exp(-log_odds))

    chances = np.zeros((len(RISK_LEVELS), STATES, CLOSE + 1))
    chances[:, WRITTEN_OFF:, WORSEN] = 1
    chances[:, :WRITTEN_OFF, WORSEN] = worsen
    chances[:, 1:WRITTEN_OFF, STAY:CLOSE] = (1 - worsen[:, 1:, None]) * [0.25, 0.15, 0.6]
    closing = 0.008 if mob >= 3 else 0.0
    chances[:, 0, [STAY, CLOSE]] = (1 - worsen[:, :1]) * [1 - closing, closing]
    return chances


def chance_of_reaching(bucket: int, window: int, risk: Floats) -> Floats:
    """The exact chance of being in `bucket` or worse by MOB `window`, given the visible risk."""
    held = np.zeros((len(RISK_LEVELS), bucket))
    held[:, 0] = 1
    reached = np.zeros(len(RISK_LEVELS))
    for mob in range(1, window + 1):
        moving = held[:, :, None] * move_chances(mob)[:, :bucket]
        reached += moving[:, -1, WORSEN]
        held = moving[:, :, STAY].copy()
        held[:, 1:] += moving[:, :-1, WORSEN]
        held[:, :-1] += moving[:, 1:, IMPROVE]
        held[:, 0] += moving[:, :, CURE].sum(axis=1)

    hidden = np.exp(-0.5 * ((RISK_LEVELS[:, None] - RISK_LEVELS) / HIDDEN_RISK) ** 2)
    return np.asarray(np.interp(risk, RISK_LEVELS, (hidden * reached).sum(1) / hidden.sum(1)))
