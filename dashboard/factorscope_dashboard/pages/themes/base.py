"""The controls and requests of any page that shows the theme experiment."""

from collections.abc import Iterator
from dataclasses import fields
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from factorscope.corpora.transcript_sources import MAX_WER, TRANSCRIPT_CORPORA
from factorscope.experiments.themes.settings import LIMITS, ThemeSettings
from factorscope_dashboard.cards import Answer
from factorscope_dashboard.controls import MORE, Choice, Control, Number, Slider
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.themes.study import Source, Study
from factorscope_dashboard.uploads import Upload

SIZES = (10, 20, 40, 60, 80, 100, 120, 140, 160, 180, 200)
GAUSSIANS = (4, 8, 16, 32, 64, 128, 256)
ERROR_RATES = tuple(step / 20 for step in range(17))
SETTINGS = [field.name for field in fields(ThemeSettings)]

_DEFAULTS = ThemeSettings()
_NUMBERS = {
    "spaces": ("Topic spaces", "How many LDA models the sweep fits, each at its own α."),
    "topics": ("Topics", "How many topics each space has."),
    "iterations": ("Iterations", "Gibbs sweeps or gensim passes; 0 is the engine's usual number."),
    "view_words": ("View words", "How many discriminative words make up a view."),
    "efr_passes": ("EFR passes", "How often the c-vectors are whitened and set to length one."),
    "seed": ("Seed", "Decides every random choice, and the split of a file that has none."),
}


class ThemePage(Page):
    """In a notebook, `corpus` may also be a `Path`. A browser cannot make one."""

    def __init__(self, **settings: Any) -> None:
        self._file = settings["corpus"] if isinstance(settings.get("corpus"), Path) else None
        super().__init__(**settings)

    def twin(self, settings: dict[str, Any]) -> "ThemePage":
        """The same visitor's page at other settings."""
        if self._file and settings.get("corpus") == str(self._file):
            settings = {**settings, "corpus": self._file}
        return type(self)(visitor=self.visitor, **settings)

    def corpus_controls(self) -> Iterator[Control]:
        self.own: dict[str, Upload | Path] = dict(self.uploads.of("themes"))
        options = {name: name.replace(":", " · ") for name in TRANSCRIPT_CORPORA}
        options["transit"] = "transit (synthetic)"
        if self._file:
            self.own[str(self._file)] = self._file
        for name, file in self.own.items():
            options[name] = f"Yours: {file.label if isinstance(file, Upload) else file.name}"
        yield Choice(
            "corpus",
            "Corpus",
            "transit is built in. multidogo (chats with a bank) and earnings21 (real calls; by "
            "default in Kaldi's text, by company) are downloaded on first use.",
            default="transit",
            options=options,
        )
        known = TRANSCRIPT_CORPORA.get(self["corpus"])
        real = bool(known and not known.can_simulate)
        yield Slider(
            "wer",
            "Word error rate",
            "This text has a real recogniser's errors: simulate them on the manual text."
            if real
            else "The share of words that a simulated recogniser gets wrong. It needs a new sweep.",
            default=known.default_wer if known else 0.0,
            stops=ERROR_RATES,
            limits=(0, 0 if real else MAX_WER),
            percent=True,
            disabled=real,
            caption="real errors" * real,
            scope=self["corpus"],
        )

    def sweep_controls(self) -> Iterator[Control]:
        """These come before `alpha_control`, whose stops they decide."""
        for name, (label, help) in _NUMBERS.items():
            default = getattr(_DEFAULTS, name) or 0
            limits = min(LIMITS[name][0], default), LIMITS[name][1]
            yield Number(name, label, help, default=default, limits=limits, place=MORE)
        yield Choice(
            "engine",
            "LDA engine",
            "The paper's collapsed Gibbs sampling, or gensim's much slower variational LDA.",
            default=_DEFAULTS.engine,
            options={"gibbs": "Gibbs sampling", "gensim": "gensim (variational)"},
            place=MORE,
        )

    def alpha_control(self) -> Iterator[Control]:
        alphas = _alphas(self.settings.spaces, self.settings.topics)
        yield Slider(
            "alpha",
            "α per topic",
            "The Dirichlet prior of one topic space: small for few topics a document, large for "
            "many. It picks a space to look at; the c-vector always uses them all.",
            default=alphas[(len(alphas) - 1) // 10],
            stops=alphas,
            limits=(1e-6, 50),
            log=True,
            scrub=True,
            scope=f"{len(alphas)} up to {alphas[-1]}",
        )

    def cell_controls(self) -> Iterator[Control]:
        yield Slider(
            "size",
            "c-vector size",
            "How many numbers stand for all of a document's views. It refits the matrix T.",
            default=_DEFAULTS.size,
            stops=SIZES,
            limits=LIMITS["size"],
        )
        yield Slider(
            "gaussians",
            "Gaussians",
            "The components of the background model of views. It refits that model and T.",
            default=_DEFAULTS.gaussians,
            stops=GAUSSIANS,
            limits=LIMITS["gaussians"],
        )

    @property
    def settings(self) -> ThemeSettings:
        chosen = {name: self._values[name] for name in SETTINGS if name in self._values}
        return ThemeSettings(**{**chosen, "iterations": chosen.get("iterations") or None})

    @property
    def study(self) -> Study:
        where = self.own.get(self["corpus"], self["corpus"])
        options = {"wer": self["wer"], **({} if isinstance(where, str) else self.file_options())}
        modified = where.stat().st_mtime_ns if isinstance(where, Path) and where.exists() else 0
        return Study(Source(where, tuple(options.items()), modified), self.settings)

    def file_options(self) -> dict[str, Any]:
        """How the visitor's own file is to be read."""
        return {"seed": self.settings.seed}

    def ask_corpus(self, study: Study | None = None) -> Answer:
        source = (study or self.study).source
        return self.ask(("transcripts", source), source.load)

    def ask_words(self) -> Answer:
        sweep = self.study.sweep
        return self.ask(("words", sweep), sweep.words, after=self.ask_corpus())

    def ask_curve(self, study: Study | None = None) -> Answer:
        sweep = (study or self.study).sweep
        return self.ask(("curve", sweep), sweep.curve, long=True, after=self.ask_corpus(sweep))

    def ask_result(self, study: Study, system: str, after: Answer) -> Answer:
        study = study.of(system)
        return self.ask(("result", study, system), partial(study.result, system), after=after)

    def ask_cell(self) -> Answer:
        study = self.study
        return self.ask(("cell", study), study.cell, after=self.ask_curve())

    def source(self, *more: str, study: Study | None = None, name: str = "") -> str:
        """The line under a figure: its corpus (or `name`) and sweep, then `more`."""
        study = study or self.study
        corpus, settings = self.ask_corpus(study).value, study.settings
        parts = [
            name or (corpus.name if corpus else ""),
            f"{settings.spaces} spaces of {settings.topics} topics",
        ]
        parts += [
            f"{name.replace('_', ' ')} {getattr(settings, name)}"
            for name in ("engine", "iterations", "view_words", "efr_passes", "seed")
            if getattr(settings, name) != getattr(_DEFAULTS, name)
        ]
        return " · ".join(filter(None, [*parts, *more]))


@lru_cache(maxsize=8)
def _alphas(spaces: int, topics: int) -> tuple[float, ...]:
    """The sweep's α, rounded to read well in a URL."""
    return tuple(float(f"{n / spaces * 50 / topics:.5g}") for n in range(1, spaces + 1))
