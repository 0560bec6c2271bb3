"""A workspace's results as small JSON documents that are the same on every run and processor."""

import json
import math
import re
import shutil
import zlib
from html import unescape

import numpy as np
import polars as pl

DOCUMENTS = {"baseline", "card", "features", "fit", "measured", "rejects", "summary"}
RESULT_FOLDERS = ("runs", "monitoring", "scores")
TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00| UTC)?")
FINGERPRINT = re.compile(r"(?<![\w.])(?=\d*[a-f])[0-9a-f]{12,}\b|\b\d{32,}\b")
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-9, 1e-11
LINE_WIDTH = 160


class Results:
    """What the flows left in `folder`. `run_names` gives each run's folder a lasting name."""

    def __init__(self, folder, run_names):
        self.workspace = folder / "workspace"
        self.replacements = {str(folder): "PROJECT", **run_names}

    def documents(self):
        """Each JSON document, and for each folder one more that sums up its tables."""
        found = {}
        for name, path in self._files("*.json"):
            if path.stem in DOCUMENTS:
                found[name] = json.loads(self._lasting(path.read_text(encoding="utf-8")))
        for name, path in self._files("*.parquet"):
            tables = found.setdefault(f"{name.rpartition('/')[0]}/tables.json", {})
            table = pl.read_parquet(path)
            columns = {column.name: self._figures(column) for column in table}
            tables[path.name] = {"rows": table.height, "order": table.columns, "columns": columns}
        return found

    def write(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        for name, document in self.documents().items():
            _write(folder / name, _laid_out(_rounded(document)))

    @staticmethod
    def read(folder):
        return {
            path.relative_to(folder).as_posix(): json.loads(path.read_text(encoding="utf-8"))
            for path in folder.rglob("*.json")
        }

    def write_reports(self, folder):
        for name, path in self._files("*.html"):
            page = path.read_text(encoding="utf-8")
            charts = re.search(r'<script [^>]*id="charts">(.*?)</script>', page, re.S)[1]
            page = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.S)
            page = re.sub(r"<[^>]*>", " ", re.sub(r"</t[dh]>", " | ", page))
            lines = filter(None, (" ".join(line.split()) for line in unescape(page).splitlines()))
            text = "\n".join([*lines, _laid_out(_rounded(json.loads(charts), digits=7))])
            _write(folder / f"{name.replace('/', '-')}.txt", self._lasting(text))

    def _files(self, pattern):
        for folder in RESULT_FOLDERS:
            for path in sorted((self.workspace / folder).rglob(pattern)):
                yield self._lasting(path.relative_to(self.workspace).as_posix()), path

    def _lasting(self, text):
        # The longest first, since one run's name can start with another's.
        for old in sorted(self.replacements, key=len, reverse=True):
            text = text.replace(old, self.replacements[old])
        return FINGERPRINT.sub("FINGERPRINT", TIME.sub("TIME", text))

    def _figures(self, column):
        """A column's type, and figures that move if a value changes or two rows change places."""
        figures = {"type": str(column.dtype), "nulls": column.null_count()}
        if column.dtype.is_float():
            values = column.cast(pl.Float64).to_numpy()
            finite = np.isfinite(values)
            places = np.sqrt(np.arange(1, len(values) + 1) / max(len(values), 1))
            return figures | {
                "not_finite": int(column.is_finite().not_().sum()),
                "sum": math.fsum(values[finite]),
                "sum_by_place": math.fsum(np.abs(values * places)[finite]),
            }
        if column.dtype == pl.String:
            column = column.replace({v: self._lasting(v) for v in column.drop_nulls().unique()})
        text = json.dumps(column.to_list(), default=str)
        if column.dtype.is_integer():
            figures["sum"] = sum(column.drop_nulls().to_list())
        return figures | {"checksum": zlib.crc32(text.encode())}


def differences(expected, found, place=""):
    """One sentence for each place at which two JSON values differ."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key in sorted(expected.keys() | found.keys()):
            if key in expected and key in found:
                yield from differences(expected[key], found[key], f"{place} > {key}")
            else:
                yield f"{place} > {key} is {'missing' if key in expected else 'new'}"
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for position, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{place}[{position}]")
    elif not _same(expected, found):
        yield f"{place} was {expected!r:.300} and is now {found!r:.300}"


def _same(expected, found):
    if isinstance(expected, float) and isinstance(found, float):
        return math.isclose(expected, found, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    return type(expected) is type(found) and expected == found


def _rounded(value, digits=11):
    """Without the last digits, which differ between processors and would clutter a diff."""
    if isinstance(value, dict):
        return {key: _rounded(item, digits) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item, digits) for item in value]
    return float(f"{round(value, 13) + 0.0:.{digits}g}") if isinstance(value, float) else value


def _laid_out(value, indent=""):
    """JSON in which whatever is short, or is a list of plain values, keeps to one line."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if len(line) > LINE_WIDTH and isinstance(value, dict):
        items = (f"{inner}{json.dumps(key)}: {_laid_out(v, inner)}" for key, v in value.items())
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if len(line) > LINE_WIDTH and isinstance(value, list) and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _laid_out(v, inner) for v in value) + f"\n{indent}]"
    return line


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n", encoding="utf-8")
