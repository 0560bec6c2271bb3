"""A run's folder and its manifest."""

from scorewright.core.value import Value


class StepTiming(Value):
    step: str
    seconds: float
    reused: bool
