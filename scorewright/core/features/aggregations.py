"""The names of the 35 ways to turn a monthly series into one number, and what each means.

The set is that of Mei Zixing's book 智能风控 (Intelligent Risk Control).
"""

from typing import TYPE_CHECKING, Literal

_WORDS = {
    "months_positive": "Number of {window} in which {x} was above zero",
    "months_zero": "Number of {window} in which {x} was zero",
    "ever_positive": "Whether {x} was above zero in any of {window}",
    "mean": "Average of {x} over {window}",
    "total": "Total of {x} over {window}",
    "total_before_latest": "Total of {x} over {span} before the latest month",
    "maximum": "Highest value of {x} in {window}",
    "minimum": "Lowest value of {x} in {window}",
    "months_since_positive": "Months since {x} was last above zero, within {window}",
    "months_since_zero": "Months since {x} was last zero, within {window}",
    "latest_over_mean": "Latest value of {x} divided by its average over {window}",
    "latest_over_min": "Latest value of {x} divided by its lowest in {window}",
    "max_rise": "Largest monthly rise of {x} in {window}",
    "max_fall": "Largest monthly fall of {x} in {window}",
    "std_dev": "Standard deviation of {x} over {window}",
    "coef_variation": "Standard deviation of {x} divided by its average, over {window}",
    "latest_minus_mean": "Latest value of {x} less its average over {window}",
    "latest_minus_min": "Latest value of {x} less its lowest in {window}",
    "latest_minus_max": "Latest value of {x} less its highest in {window}",
    "latest_rel_max": "Relative change of {x} from its highest in {window} to its latest value",
    "value_range": "Highest less lowest value of {x} in {window}",
    "count_rises": "Number of monthly rises of {x} in {window}",
    "count_falls": "Number of monthly falls of {x} in {window}",
    "count_flat": "Number of times that {x} equalled the month before, in {window}",
    "always_rising": "Whether {x} stayed above zero and kept rising through {window}",
    "always_falling": "Whether {x} stayed above zero and kept falling through {window}",
    "trimmed_mean": "Average of {x} over {window}, without its highest and lowest month",
    "latest_over_max": "Latest value of {x} divided by its highest in {window}",
    "latest_rel_mean": "Relative change of {x} from its average over {window} to its latest value",
    "latest_rel_min": "Relative change of {x} from its lowest in {window} to its latest value",
    "months_since_max": "Months since {x} was at its highest of {window}",
    "mean_over_prior": "Average of {x} over {window} divided by that of {span} before",
    "mean_minus_prior": "Average of {x} over {window} less that of {span} before",
    "max_over_prior": "Highest value of {x} in {window} divided by that of {span} before",
    "min_over_prior": "Lowest value of {x} in {window} divided by that of {span} before",
}

if TYPE_CHECKING:
    Aggregation = str  # A type checker cannot read a Literal's names from a dict.
else:
    Aggregation = Literal[*_WORDS]


def in_words(aggregation: Aggregation, series: str, window: int) -> str:
    months = "month" if window == 1 else f"{window} months"
    return _WORDS[aggregation].format(x=series, window=f"the last {months}", span=f"the {months}")


def months_read(aggregation: Aggregation, window: int) -> int:
    """How far back it looks."""
    if aggregation.endswith("_prior"):
        return 2 * window
    return window + 1 if aggregation == "total_before_latest" else window
