"""The errors that mean "mend the input", as opposed to a fault of ours or of the machine."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data, bad settings or a broken contract. The command line exits with status 2.

    The message reaches logs and the Prefect server, so it holds no applicant's values. Those go
    in `private`, which only the user's own terminal shows.
    """

    def __init__(self, message: str, private: str = "") -> None:
        super().__init__(message)
        self.private = private


class SourceUnavailableError(InputError):
    """A source cannot be opened or read to its end, which says nothing about the data in it.

    With `may_pass`, as for a server that is away, the step is tried again before the run stops.
    """

    def __init__(self, message: str, private: str = "", may_pass: bool = False) -> None:
        super().__init__(message, private)
        self.may_pass = may_pass


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest of `known`, with a leading space; empty if none is near."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
