"""What was left out on the way in: rows skipped in reading, and features withheld."""

from collections.abc import Iterator, Mapping, Sequence

from scorewright.report import blocks
from scorewright.report.blocks import Block, Section

_LEAKS = ("a likely leak.", "written after the decision.")


def inputs_section(withheld: Mapping[str, str], notes: Sequence[str]) -> Section:
    body: list[Block] = [blocks.paragraph("No feature was withheld as unsafe.")]
    if withheld:
        reasons = ({"Feature": name, "Reason": why} for name, why in withheld.items())
        body = [blocks.table(reasons, title="Withheld from the candidates")]
    if notes:
        body.append(blocks.table({"Noted in reading the tables": text} for text in notes))
    return blocks.section("Withheld and skipped", *body)


def withheld_warnings(withheld: Mapping[str, str]) -> Iterator[str]:
    """Dates and identifiers are routine. A leak casts doubt on the table that it came from."""
    if leaks := [name for name, why in withheld.items() if why.endswith(_LEAKS)]:
        yield f"Withheld as likely leaks of the outcome or the decision: {', '.join(leaks)}."
