import re

import pytest

from support.manual import DOCS, PAGES, ROOT, name_of, prose, sections


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield ((page.parent / file).resolve() if file else page), anchor


def anchors(page):
    return {
        re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading, _ in sections(page)
    }


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_relative_link_resolves(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


@pytest.mark.parametrize(
    ("index", "folder", "pattern"),
    [("README.md", DOCS, "*.md"), ("examples/README.md", ROOT / "examples", "*.toml")],
)
def test_an_index_lists_every_file(index, folder, pattern):
    assert set(folder.glob(pattern)) - {file for file, _ in links(ROOT / index)} == set()
