"""Imports run one way, and the light paths stay light."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DRAWING = ("panel", "bokeh", "holoviews", "factorscope_dashboard")
FORBIDDEN = {
    "core/factorscope": DRAWING,
    **{
        f"core/factorscope/{layer}": ("factorscope.experiments", "factorscope.estimators")
        for layer in ("runtime", "corpora", "topics", "factors", "scoring")
    },
    "dashboard/factorscope_dashboard/plots": tuple(
        f"factorscope_dashboard.{layer}" for layer in ("ui", "page", "serving", "report", "cli")
    ),
    "dashboard/factorscope_dashboard/ui": ("factorscope_dashboard.pages",),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_no_layer_imports_one_above_it(folder):
    found = [(path.name, name) for path in (ROOT / folder).rglob("*.py") for name in imports(path)]
    assert found
    assert [pair for pair in found if pair[1].startswith(FORBIDDEN[folder])] == []


def test_the_dashboard_reads_no_private_attribute_of_another_object():
    found = [
        f"{path.name}: {ast.unparse(node)}"
        for path in (ROOT / "dashboard").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and re.match("_[a-z]", node.attr)
        and node.attr not in ("_replace", "_asdict", "_fields")
        and ast.unparse(node.value) not in ("self", "cls")
    ]
    assert found == []


def test_the_package_and_help_load_no_heavy_library():
    program = (
        "import sys, factorscope, factorscope_dashboard.cli;"
        "print(*{'numba', 'scipy', 'sklearn', 'pandas', 'panel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"
