"""pyproject.toml declares what the source imports, and allows nothing older than CI tests."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
DEVELOPERS_EXTRAS = {"test", "services", "lint", "benchmarks"}


def by_name(lines):
    return {canonicalize_name(each.name): each.specifier for each in map(Requirement, lines)}


def in_extras(names):
    return [line for name in names for line in EXTRAS[name]]


FOR_USERS = by_name(
    PYPROJECT["project"]["dependencies"] + in_extras(EXTRAS.keys() - DEVELOPERS_EXTRAS)
)
PINNED = by_name(
    line for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line
)


def imported_libraries():
    modules = set()
    for folder in PYPROJECT["tool"]["setuptools"]["package-dir"].values():
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    modules |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module)
    return {name.partition(".")[0] for name in modules} - {"scorewright", *sys.stdlib_module_names}


def test_every_imported_library_is_declared():
    installed = packages_distributions()
    undeclared = [
        module
        for module in imported_libraries()
        if not FOR_USERS.keys() & map(canonicalize_name, installed.get(module, [module]))
    ]
    assert undeclared == []


def test_each_floor_is_the_version_that_is_tested():
    for name, allowed in FOR_USERS.items():
        (pin,) = PINNED[name]
        assert [bound.version for bound in allowed if bound.operator == ">="] == [pin.version], name
        assert pin.version in allowed, name


def test_the_tools_of_ci_are_pinned():
    assert by_name(in_extras(["test", "services", "lint"])).keys() - PINNED.keys() == {
        "scorewright"
    }


def test_each_top_level_folder_is_linked_where_editors_look_for_it():
    for package, folder in PYPROJECT["tool"]["setuptools"]["package-dir"].items():
        assert ROOT.joinpath(*package.split(".")).samefile(ROOT / folder)
