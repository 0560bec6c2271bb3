"""How much of the result rests on the uplift, which no data can settle."""

import numpy as np

from scorewright.core.rejects.cards import Builder
from scorewright.core.rejects.evidence import odds_ratio
from scorewright.core.rejects.shares import highest
from scorewright.core.value import Value
from scorewright.core.values.weights import weighted_mean


class SweepPoint(Value):
    """Shares are of the development applicants. Every bad rate here is a forecast."""

    uplift: float
    inferred_bads: float
    odds_ratio: float | None
    coefficients: tuple[float, ...]  # the intercept, then the known card's characteristics
    approval_rate: float
    expected_bad_rate: float | None
    swapped_in: float
    swapped_out: float


def sweep_uplift(builder: Builder) -> tuple[SweepPoint, ...]:
    """Refit on the known card's bins at each uplift, and hold the cut-off at one PD.

    That PD is where the known card approves as many applicants as were accepted. Labels are
    inferred by parcelling if that is the chosen method, and else by fuzzy augmentation.
    """
    applicants, fixed_bins, method = builder.applicants, builder.fixed_bins, builder.options.method
    coefficients, weights = builder.known_coefficients, applicants.weights
    known = fixed_bins.pds(coefficients)
    cutoff = known[highest(-known, weights, applicants.accept_weights.sum()) > 0].max() + 1e-6
    before, shares = known <= cutoff, weights / weights.sum()
    points = []
    for uplift in sorted(set(builder.options.sweep)):
        inference = builder.uplifted(method, known, applicants.labels, weights, uplift)
        inference = builder.with_proxies(inference)
        coefficients = fixed_bins.fit(inference.labels, inference.weights, coefficients, 1e-3)
        pds = fixed_bins.pds(coefficients)
        after = pds <= cutoff
        points.append(
            SweepPoint(
                uplift=uplift,
                inferred_bads=np.sum(inference.labels * weights, where=inference.inferred),
                odds_ratio=odds_ratio(inference),
                coefficients=tuple(coefficients.tolist()),
                approval_rate=shares[after].sum(),
                expected_bad_rate=weighted_mean(pds, weights * after),
                swapped_in=shares[after & ~before].sum(),
                swapped_out=shares[before & ~after].sum(),
            )
        )
    return tuple(points)
