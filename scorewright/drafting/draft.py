"""The text of a project file, from a sample of the table's rows."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from scorewright.core.features.candidates import reason_to_withhold
from scorewright.drafting import guesses
from scorewright.intake.reader import Batch, Reader
from scorewright.settings.sources import Source

_SAMPLE_CELLS = 20_000_000


@dataclass(frozen=True)
class Draft:
    keys: dict[str, str]
    """The settings id, customer and date, where there is a guess."""
    outcome: guesses.Outcome | None
    candidates: list[str]
    ignore: dict[str, str]
    """With the reason for each."""
    protected: list[str]
    specials: dict[str, list[int]]


def draft_project(reader: Reader) -> Draft:
    columns = {column.name: column.rename("value") for column in reader.read(_spread_sample)}
    keys, outcome = guesses.guess_keys(columns), guesses.guess_outcome(columns)
    if date := guesses.guess_date(columns):
        keys["date"] = date
    rows, taken = guesses.labelled_rows(columns, outcome), [*keys.values()]
    taken += [outcome.column] if outcome else []
    free = [name for name in columns if name not in taken]
    protected = [name for name in free if guesses.says(guesses.PROTECTED, name)]
    candidates, ignore = [], {}
    for name in free:
        if name in protected:
            continue
        if name in reader.ambiguities:
            ignore[name] = str(reader.ambiguities[name])
        elif guesses.says(guesses.WRITTEN_LATER, name):
            ignore[name] = "Its name suggests that it was written after the decision."
        elif reason := reason_to_withhold(columns[name].alias(name), rows):
            ignore[name] = reason
        elif columns[name].n_unique() > 1:
            candidates.append(name)
    specials = {name: c for name in candidates if (c := guesses.special_codes(columns[name]))}
    return Draft(keys, outcome, candidates, ignore, protected, specials)


def _spread_sample(batches: Iterator[Batch]) -> pl.DataFrame:
    """Every row, or every second, fourth and so on, since files are often sorted."""
    kept: list[pl.DataFrame] = []
    stride = 1
    for batch in batches:
        kept.append(batch.typed[::stride])
        if sum(frame.height * frame.width for frame in kept) > _SAMPLE_CELLS:
            kept, stride = [frame[::2] for frame in kept], stride * 2
    return pl.concat(kept)


def as_toml(draft: Draft, name: str, source: Source) -> str:
    origin = {"path": source.path} | source.model_dump(exclude_defaults=True) | draft.keys
    absent = {
        "id": '# id = "..."     Without it, the row number is the id.',
        "date": '# date = "..."   The day of applying. Without it, no sample is out of time.',
    }
    lines = [
        "# A draft: each line is a guess from the table's names and values. Review it before use.",
        f"name = {_toml(name)}",
        "\n[applications]",
        *_settings(origin),
        *(line for setting, line in absent.items() if setting not in draft.keys),
        "\n[label]",
        *_label(draft.outcome),
        "\n[features]",
        *_features(draft),
    ]
    return "\n".join(lines) + "\n"


def _label(outcome: guesses.Outcome | None) -> Iterator[str]:
    if outcome is None:
        yield "# No column is clearly the outcome. Name it here, or add a [performance] table."
        yield '# column = "..."\n# bad = ["..."]\n# good = ["..."]'
        return
    yield from _settings({"column": outcome.column, "bad": outcome.bad, "good": outcome.good})
    if outcome.others:
        yield from _comment(f"These get no label: {_toml(outcome.others)}")


def _features(draft: Draft) -> Iterator[str]:
    yield from _comment(f"The candidates, leaving out constant columns: {_toml(draft.candidates)}")
    yield "# Ignore any that was not known on the day of the decision. No test finds every leak."
    if opinions := [name for name in draft.candidates if guesses.says(guesses.LENDERS_VIEW, name)]:
        yield from _comment(f"These may hold the lender's own view of the risk: {_toml(opinions)}")
    yield "ignore = ["
    for reason in dict.fromkeys(draft.ignore.values()):
        yield from (f"    {line}" for line in _comment(reason))
        yield from (f"    {_toml(name)}," for name, why in draft.ignore.items() if why == reason)
    yield "]"
    yield "# Never in the card, and kept for the fairness table. The law differs by country."
    yield f"protected = {_toml(draft.protected)}"
    if draft.specials:
        yield "\n[features.specials]   # Codes, not quantities: each gets a bin of its own."
        yield from (f"{_toml(name)} = {_toml(codes)}" for name, codes in draft.specials.items())


def _settings(values: Mapping[str, object]) -> list[str]:
    return [f"{setting} = {_toml(value)}" for setting, value in values.items()]


def _toml(value: object) -> str:
    """TOML spells text, numbers and lists as JSON does, but must also escape DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, 94, break_on_hyphens=False)]
