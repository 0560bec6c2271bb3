"""Checks `evaluate` against every figure of the band tables' expected.json.

python benchmarks/band_tables.py --data DIR     # the folder that holds band_tables/

The tables are Sasiwut Chaiyadecha's example data for "Credit scoring / Rating model evaluation
metrics" (2022).
"""

import argparse
import json
from pathlib import Path

from harness import print_table, verdict

from scorewright import evaluate

TOLERANCE = 1e-9  # The file gives ten decimals.


def ours(folder):
    """In the shape of expected.json."""
    found = evaluate(
        folder / "scoreDevelopment.csv",
        later=folder / "scoreValidation.csv",
        factors=folder / "factorDevelopment.csv",
        later_factors=folder / "factorValidation.csv",
        band="Band",
        factor="Variable",
        bin="Bin",
        total="N",
        bad="Bad",
    )
    periods = {
        name: dict(period) | {"n": period.rows, "bad": period.bads, "good": period.goods}
        for name, period in {"development": found, "validation": found.later}.items()
    }
    factors = {
        name: dict(f)
        | {"iv_development": f.iv, "iv_validation": f.later_iv}
        | {"woe_development": f.woe, "woe_validation": f.later_woe}
        for name, f in found.factors.items()
    }
    return periods | {"psi": found.psi, "factors": factors}


def gaps(expected, found):
    if isinstance(expected, dict):
        return [gap for key in expected for gap in gaps(expected[key], found[key])]
    return [float(expected != found) if isinstance(expected, str) else abs(expected - found)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    folder = parser.parse_args().data / "band_tables"
    expected, found = json.loads((folder / "expected.json").read_text()), ours(folder)
    parts = {part: gaps(expected[part], found[part]) for part in expected if part != "definitions"}
    lines = [[part, len(g), max(g), verdict(max(g) <= TOLERANCE)] for part, g in parts.items()]
    print_table("Band tables", ["Part", "Figures", "Largest gap", f"Within {TOLERANCE}"], lines)
    raise SystemExit(max(map(max, parts.values())) > TOLERANCE)


if __name__ == "__main__":
    main()
