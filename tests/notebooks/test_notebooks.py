"""The notebooks run as they stand, offline, and `factorscope notebooks` hands out copies."""

import re
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

from factorscope_dashboard.cli import app, notebooks

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
PUBLIC = ("factorscope", "factorscope_dashboard", "factorscope_dashboard.plots")
PAGE = "application/vnd.holoviews_exec.v0+json"
CODE = re.compile(r"```python\n(.*?)```", re.S)


def is_answer(cell):
    return "answer" in cell.metadata.get("tags", [])


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d+", text)]


# What each worked answer's explanation says that its output shows.
CLAIMS = {
    "1": [
        lambda said: "most often taken for" in said,
        lambda said: all(low < gap < high for gap, low, high in [numbers(said)[:3]]),
        lambda said: max(numbers(said)) == pytest.approx(min(numbers(said))),
    ],
    "2": [
        lambda said: numbers(said)[4] < numbers(said)[-1] / 2,
        lambda said: "at most 11%" in said and said.endswith("True"),
        lambda said: numbers(said)[1] <= numbers(said)[-1],
    ],
    "3": [
        lambda said: said.endswith("True"),
        lambda said: len(set(numbers(said)[:3])) == 1,
        lambda said: numbers(said)[1] == pytest.approx(numbers(said)[0], rel=0.3),
    ],
    "4": [
        lambda said: 0 <= numbers(said)[0] - numbers(said)[1] < 1,
        lambda said: (
            [n == numbers(said)[i + 4] for i, n in enumerate(numbers(said)[:4])]
            == [True, True, False, True]
        ),
        lambda said: numbers(said)[0] < numbers(said)[1],
    ],
    "5": [
        lambda said: said.endswith("True"),
        lambda said: numbers(said)[0] > numbers(said)[1] and "with 0 calls" in said,
    ],
}
TRUE_TOPIC = "<td>(bus late wait|bag keys lost|pay fare cash)</td>"
DEMONSTRATIONS = {
    # Each row has a true topic at the least α, and none at the greatest.
    "2": rf"(</th>\s*{TRUE_TOPIC}(\s*<td>[\w ]*</td>){{2}}\s*(?!{TRUE_TOPIC})<td>.*?){{3}}",
    "3": r"hidden number: 0\.99",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_and_its_answers_show_what_they_claim(path, tmp_path, monkeypatch):
    monkeypatch.delenv("FACTORSCOPE_MIRROR", raising=False)
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells), "clear the outputs"
    for cell in notebook.cells:  # an answer is text, so that Run All does not print it
        if cell.cell_type == "markdown" and is_answer(cell) and (code := CODE.search(cell.source)):
            cell.update(nbformat.v4.new_code_cell(code[1], metadata=cell.metadata))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]

    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    assert sum(PAGE in output.get("data", {}) for cell in cells for output in cell.outputs) >= 2
    for cell, holds in zip(filter(is_answer, cells), CLAIMS[path.name[0]], strict=True):
        said = "".join(out.text for out in cell.outputs if out.get("name") == "stdout").strip()
        assert holds(said), said
    shown = " ".join(
        out.get("text") or out.get("data", {}).get("text/html", "")[:2000]
        for cell in cells
        for out in cell.outputs
    )
    assert re.search(DEMONSTRATIONS.get(path.name[0], ""), shown, re.S)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_run_all_runs_no_answer(path):
    answers = list(filter(is_answer, nbformat.read(path, 4).cells))
    assert [cell.cell_type for cell in answers] == ["markdown"] * len(CLAIMS[path.name[0]])
    assert all(cell.source.startswith("<details>") for cell in answers)


def test_they_import_only_public_names():
    texts = "".join(path.read_text("utf-8") for path in NOTEBOOKS)
    assert set(re.findall(r"from `?(factorscope[\w.]*)", texts)) == set(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_loads(name):
    package = import_module(name)
    assert [getattr(package, export).__name__ for export in dir(package)] == dir(package)
    assert not hasattr(package, "nothing")


@pytest.mark.parametrize(
    "sign", ["os.environ['VSCODE_PID'] = '1'", "sys.modules['google.colab'] = os"]
)
@pytest.mark.slow
def test_vs_code_and_colab_are_told_of_jupyter_bokeh(sign):
    code = f"import os, sys; sys.modules['jupyter_bokeh'] = None; {sign}\n"
    code += "from factorscope_dashboard import DetLesson\nDetLesson()"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    [cell] = NotebookClient(notebook).execute().cells
    assert "pip install jupyter_bokeh" in "".join(out.get("text", "") for out in cell.outputs)


def test_there_are_five_and_their_links_lead_to_each_other():
    texts = [path.read_text("utf-8") for path in NOTEBOOKS]
    links = [link for text in texts for link in re.findall(r"\]\((.+?\.ipynb)\)", text)]
    assert len(NOTEBOOKS) == 5
    assert links == [path.name for path in NOTEBOOKS[1:]]


def test_the_command_copies_what_is_missing_and_keeps_edits(tmp_path):
    folder = tmp_path / "week 3" / "class"
    assert CliRunner().invoke(app, ["notebooks", str(folder)]).exit_code == 0
    assert [(folder / path.name).read_bytes() for path in NOTEBOOKS] == [
        path.read_bytes() for path in NOTEBOOKS
    ]
    edited, deleted = (folder / path.name for path in NOTEBOOKS[:2])
    edited.write_text("my answers")
    deleted.unlink()

    said = CliRunner().invoke(app, ["notebooks", str(folder)]).output

    assert edited.read_text() == "my answers"
    assert deleted.read_bytes() == NOTEBOOKS[1].read_bytes()
    assert f"Kept {edited}, which differs" in said
    assert len(list(folder.iterdir())) == 5


def test_an_installed_package_gives_the_notebooks_that_it_carries(tmp_path, monkeypatch):
    carried = tmp_path / "site-packages" / "factorscope_data" / "notebooks" / "only.ipynb"
    carried.parent.mkdir(parents=True)
    carried.write_text("{}")
    monkeypatch.setattr(notebooks, "files", lambda package: carried.parents[2] / package)
    monkeypatch.chdir(tmp_path)
    CliRunner().invoke(app, ["notebooks"])
    assert [path.name for path in (tmp_path / "notebooks").iterdir()] == ["only.ipynb"]
