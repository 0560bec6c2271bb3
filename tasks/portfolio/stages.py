"""The two stages that the monthly flows share with development."""

from scorewright.tasks.portfolio.stage import open_book
from scorewright.tasks.sample.stage import take_cases

__all__ = ["open_book", "take_cases"]
