"""What was left out on the way in: rows skipped in reading, and features withheld."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from scorewright.report.blocks import Block, Section, paragraph, section, table

_LEAKS = ("a likely leak.", "written after the decision.")


def inputs_section(withheld: Mapping[str, str], notes: Sequence[str]) -> Section:
    blocks: list[Block] = [paragraph("No feature was withheld as unsafe.")]
    if withheld:
        reasons = pl.DataFrame({"Feature": list(withheld), "Reason": list(withheld.values())})
        blocks = [table(reasons, title="Withheld from the candidates")]
    if notes:
        blocks.append(table(pl.DataFrame({"Noted in reading the tables": notes})))
    return section("Withheld and skipped", *blocks)


def withheld_warnings(withheld: Mapping[str, str]) -> Iterator[str]:
    """Dates and identifiers are routine. A leak casts doubt on the table that it came from."""
    if leaks := [name for name, why in withheld.items() if why.endswith(_LEAKS)]:
        yield f"Withheld as likely leaks of the outcome or the decision: {', '.join(leaks)}."
