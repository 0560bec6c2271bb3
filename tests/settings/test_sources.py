import traceback

import pytest

from scorewright.core.errors import InputError
from scorewright.settings.project import load_project

QUERY = '\nquery = "select 1"'


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('url = "postgresql://me:hunter2@db/loans"' + QUERY, "no password"),
        ('url = "postgresql://me:hunter2/#?@db/loans"' + QUERY, "no password"),
        ('url = "postgresql://me@db/loans?pass%77ord=hunter2"' + QUERY, "no password"),
        ('url = "host=db password=hunter2"' + QUERY, "should be like postgresql://"),
        ("url = postgresql://me:hunter2@db/loans" + QUERY, "Put text between quotes"),
        ('url = "postgresql://me@db/loans"\npassword = "hunter2"' + QUERY, "unknown setting"),
        ('url = "postgresql://me@db:5432/loans"', "url needs a query"),
        ('path = "postgresql://me:hunter2@db/loans"', "give url and query"),
        ('path = "s3://key:hunter2@bucket/a.csv"', "no credentials"),
        ("path = \u201ca.csv\u201d", "line 2.*curly quotes"),
        ('path\xa0= "a.csv"', "line 2.*invisible space"),
        ('path = "C:\\Users\\a.csv"', "line 2.*Write / in a path"),
        ('path = "data\\new.csv"', "Write / in a path"),
    ],
)
def test_a_slip_is_named_and_no_password_is_repeated(tmp_path, lines, message):
    file = tmp_path / "p.toml"
    file.write_text(f'[applications]\n{lines}\n[label]\ncolumn = "bad"\n', encoding="utf-8")
    with pytest.raises(InputError, match=message) as caught:
        load_project(file)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
