import re

import polars as pl
from markdown_it import MarkdownIt

from scorewright.report.blocks import collapsible, note, paragraph, section, table
from scorewright.report.markdown import markdown

MARKED = "a|b\n# ![x](y) <img src=x> `c` **d** \\"


def rendered(*blocks):
    return MarkdownIt().enable("table").render(markdown(section("Title", *blocks)))


def test_users_text_stays_text():
    page = rendered(note(MARKED, MARKED), table(pl.DataFrame({MARKED: [MARKED]})))
    ours = {"h2", "blockquote", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", page)) == ours
    assert page.count("a|b # ![x](y) &lt;img src=x&gt; `c` **d** \\") == 4


def test_long_tables_are_cut_and_folded_blocks_left_out():
    page = rendered(table(pl.DataFrame({"n": range(60)})), collapsible("More", paragraph("deep")))
    assert page.count("<td") == 50
    assert "all 60 rows" in page
    assert "deep" not in page
