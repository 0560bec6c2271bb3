"""A section as Markdown, for Prefect's UI. Charts and whatever is folded away are left out."""

import re
from collections.abc import Iterable, Sequence

from scorewright.report.blocks import (
    Block,
    Heading,
    KeyFigures,
    Note,
    Paragraph,
    Section,
    SideBySide,
    TextTable,
)

MOST_ROWS = 50


def markdown(section: Section) -> str:
    return f"## {as_text(section.title)}\n\n{_blocks(section.blocks)}"


def as_text(text: str) -> str:
    """With no mark left that could start a tag, a link, an image or a new table cell."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
    # Renderers link a bare address even when it is escaped, unless something parts it.
    return re.sub(r"(?i)\\@|\\:(?=\\/)|www(?=\\\.)", "\\g<0>\N{WORD JOINER}", escaped)


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return as_text(block.text)
        case Heading():
            return f"### {as_text(block.text)}"
        case Note():
            title = f"**{as_text(block.title)}** " if block.title else ""
            return f"> {title}{as_text(block.text)}"
        case KeyFigures():
            rows = [(each.label, each.value, each.remark) for each in block.figures]
            return _table(("Figure", "Value", "Remark"), (False, True, False), rows)
        case TextTable():
            title = f"### {as_text(block.title)}\n\n" if block.title else ""
            return title + _table(block.columns, block.right_aligned, block.rows)
        case SideBySide():
            return _blocks(block.blocks)
    return ""


def _table(columns: Sequence[str], right: Sequence[bool], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---:" if aligned else "---" for aligned in right]
    lines = [map(as_text, columns), rule, *(map(as_text, row) for row in rows[:MOST_ROWS])]
    rest = f"\n\nThe report has all {len(rows):,} rows." if len(rows) > MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + rest
