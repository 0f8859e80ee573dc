"""Data in and out: the corpus's report, models and c-vectors."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.corpus import corpus_plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.ui.widgets import Download

FILE_SETTINGS = ("text", "label", "id", "group", "split", "language")


def _saved(savable: Any, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        savable.save(path := Path(folder, name))
        return path.read_bytes()


def _model_file(study: Study, system: str) -> bytes:
    return _saved(study.model(system), "model")


def _cvector_file(study: Study, suffix: str) -> bytes:
    from factorscope.experiments.themes.export import labelled_cvectors

    return _saved(labelled_cvectors(study.experiment()), f"cvectors{suffix}")


class DataTab(ThemesTab):
    label = "Data"
    result = Result("The sidebar's system.")

    def request(self) -> None:
        self.result = self.ask_system()

    def cards(self) -> Iterator[Card]:
        yield prose(
            "downloads",
            title="Take results away",
            reading="A model labels new transcripts without the dashboard, and holds no pickled "
            "code.",
            source=self.source(self.result),
            kind="figure",
            span=HALF,
            controls=list(self._downloads()),
        )
        yield card("corpus", "What was read", self.page.transcripts, corpus_plot, span=FULL)

    def _downloads(self) -> Iterator[Download]:
        page, study, system = self.page, self.page.study, self.page.system
        yield Download(
            "model",
            f"Model ({SYSTEM_LABELS[system]})",
            "The sidebar's system, for factorscope predict or ThemeModel.load.",
            f"{system}.model",
            partial(page.fetch, ("model file", study, system), partial(_model_file, study, system)),
            disabled=not self.result.done,
        )
        for suffix, kind in ((".csv", "CSV"), (".npz", "npz")):
            work = partial(_cvector_file, study, suffix)
            yield Download(
                f"cvectors-{kind}",
                f"c-vectors as {kind}",
                "Every document's c-vector before EFR, with its id, split and theme.",
                f"cvectors{suffix}",
                partial(page.fetch, ("cvector file", study, suffix), work),
                disabled=not page.cvector.done,
            )
