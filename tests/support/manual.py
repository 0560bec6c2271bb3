"""The pages of the manual, taken apart: code blocks, headings and tables."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), ROOT / "examples" / "README.md"])
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    """Each fenced block's language and text."""
    return _FENCED.findall(page.read_text(encoding="utf-8"))


def code(page, language):
    return [text for written_in, text in blocks(page) if written_in == language]


def prose(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def sections(page):
    """The text under each heading."""
    _, *parts = re.split(r"^#+ (.*)$", prose(page), flags=re.MULTILINE)
    return list(zip(parts[::2], parts[1::2], strict=True))


def rows(text):
    """The cells of each row of the tables in the text, headers included."""
    return [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in text.splitlines()
        if line.startswith("|")
    ]


def quoted(text):
    """Everything between backticks."""
    return set(re.findall(r"`([^`]+)`", text))
