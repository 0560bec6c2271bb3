"""What the booked accounts show. Each frame is as its query in `sql/portfolio` gives it."""

from scorewright.core.portfolio.roll_rates import BadThreshold
from scorewright.core.portfolio.window import Window
from scorewright.core.storable import Frame
from scorewright.core.value import Value


class VintageCurves(Value):
    """The curves that set the window. `bad_dpd` is None where bad is a dated event."""

    bad_dpd: int | None
    window: Window
    pooled: Frame
    cohorts: Frame


class RollRates(Value):
    matrices: Frame
    threshold: BadThreshold


class VintageComparison(Value):
    """Curves by delinquency level and, at `bad_dpd`, by booking period and by columns' groups."""

    bad_dpd: int | None
    has_balances: bool
    levels: Frame
    periods: Frame
    groups: dict[str, Frame]


class MonthlyMeasures(Value):
    delinquency: Frame
    monthly: Frame
    first_payment: Frame
    withdrawal: Frame


class PortfolioResults(Value):
    """Snapshots have no `vintages`. Without monthly performance there are no rolls or measures."""

    vintages: VintageCurves | None
    rolls: RollRates | None
    comparison: VintageComparison
    measures: MonthlyMeasures | None
