"""Importing libraries before the threads that their import would race with. Quick to import."""

from contextlib import suppress
from importlib import import_module

# Each defines a class with two unrelated abstract bases, such as pyarrow's MapScalar, which is a
# Sequence and a Mapping. While Python builds such a class, it answers from its first base's cache.
# If another thread asks just then whether a tuple is a Mapping, it is told so for ever after.
_MIXING_ABSTRACT_BASES = ("pyarrow", "narwhals", "sortedcontainers")
# Steps import these when they need them. They import themselves in circles, so that a second
# thread can be handed a half-made module.
SLOW_IMPORTS = (
    "scorewright.expectations.inputs",
    "scorewright.expectations.handovers",
    "scorewright.report.specs",
    "scipy.stats",
    "sklearn.ensemble",
    "sklearn.cluster",
    "sklearn.manifold",
    "sklearn.mixture",
)


def import_before_any_thread() -> None:
    """Call it before a flow starts, since Prefect then sends its events from another thread."""
    for module in _MIXING_ABSTRACT_BASES:
        with suppress(ModuleNotFoundError):  # The last comes only with Dask.
            import_module(module)


def import_before_parallel_steps() -> None:
    for module in SLOW_IMPORTS:
        import_module(module)
