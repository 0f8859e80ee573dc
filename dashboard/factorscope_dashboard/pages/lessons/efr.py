"""Lesson: Eigen Factor Radial normalisation, on a cloud that the student shapes or a real one."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

from factorscope.experiments.lessons.clouds import (
    COMPARED_PASSES,
    Cloud,
    EfrStudy,
    study_efr,
    toy_cloud,
)
from factorscope_dashboard.cards import FULL, HALF, Answer, Card
from factorscope_dashboard.controls import Choice, Control, Slider
from factorscope_dashboard.pages.lessons.corpus_lesson import CorpusLesson
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside, stops
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.plots.lessons.clouds import (
    measures_plot,
    passage_plot,
    passes_plot,
    rivals_plot,
)

TOY_THEMES = ("theme 1", "theme 2", "theme 3")
_SHAPE = {
    "stretch": ("Stretch", "How many times longer the cloud is than wide.", 3.0, (1, 10, 0.5)),
    "tilt": ("Tilt", "The angle of its long axis, in degrees.", 35.0, (0, 180, 5)),
    "offset": ("Offset", "How far its centre lies to the right of the origin.", 2.0, (0, 5, 0.25)),
    "separation": (
        "Themes apart",
        "How far the three themes lie from the centre.",
        3.0,
        (0, 6, 0.25),
    ),
    "radial": (
        "Uneven lengths",
        "Pushes points in or out along their rays, as short and long documents do.",
        0.0,
        (0, 1, 0.1),
    ),
}
_TOY = {"cloud": "toy", "passes": 1} | {name: about[2] for name, about in _SHAPE.items()}

OPENING = Opening(
    "How do you make distances between vectors fair?",
    "Raw vectors form a lopsided cloud: some directions vary far more than others, and some"
    " vectors are simply longer. Neither need have anything to do with the theme. Eigen Factor"
    " Radial normalisation (EFR) removes both, in three moves. Press Play.",
    [r"u = D^{-1/2}\, P^\top (x - \bar{x})", r"x' = u \,/\, \|u\|"],
    [
        ("x", "(a) a vector"),
        (r"\bar{x}", "the cloud's centre"),
        (r"P^\top", "(b) turn onto its axes"),
        (r"D^{-1/2}", "(c) divide by each axis's spread"),
        (r"\|u\|", "(d) divide by the length"),
    ],
    [
        Try(
            "A needle",
            "Two themes blur together across its width. Drag on to (c): they part, and the"
            " nearest-mean accuracy jumps.",
            {**_TOY, "stretch": 10, "stage": 1},
        ),
        Try(
            "Uneven lengths",
            "Each theme is smeared along a ray. Drag on to (d): the smear is gone, and"
            " Mahalanobis gains too.",
            {**_TOY, "radial": 0.7, "stage": 2},
        ),
        Try(
            "c-vectors in 100-D",
            "Every length is 1, yet the points lie inside the circle: you see only the flat"
            " shadow of a sphere.",
            {"cloud": "real", "size": 100, "passes": 1, "stage": 3},
        ),
    ],
)


@lru_cache(maxsize=16)
def _toy(shown_pass: int, **shape: Any) -> EfrStudy:
    return study_efr(toy_cloud(**shape), shown_pass)


def _real(study: Study, shown_pass: int) -> EfrStudy:
    experiment = study.experiment()
    return study_efr(Cloud.of(experiment.corpus, experiment.cvectors().vectors), shown_pass)


class EfrLesson(CorpusLesson):
    title = "EFR"

    def controls(self) -> Iterable[Control]:
        yield Slider(
            "stage",
            "Stage, a = 0 to d = 3",
            "0 is (a), as given; 1 is (b), rotated; 2 is (c), scaled; 3 is (d), of length one.",
            default=0.0,
            stops=stops(0, 3, 0.01),
            scrub=True,
            play=9,
        )
        yield Slider(
            "passes",
            "Pass",
            "Which pass of EFR to watch. Each starts from stage (d) of the one before.",
            default=1,
            stops=range(1, COMPARED_PASSES + 1),
        )
        yield Choice(
            "cloud",
            "Vectors",
            "The c-vectors are those of the Themes page, and need its sweep the first time.",
            default="toy",
            options={"toy": "A toy cloud, in 2-D", "real": "A corpus's c-vectors"},
        )
        yield from self._shape_controls() if self["cloud"] == "toy" else self._real_controls()

    def _shape_controls(self) -> Iterator[Control]:
        for name, (label, help, default, span) in _SHAPE.items():
            yield Slider(name, label, help, default=default, stops=stops(*span), group="Shape it")

    def _real_controls(self) -> Iterator[Control]:
        yield from self.corpus_controls()
        yield from self.cell_controls()
        yield from self.sweep_controls()

    def cards(self) -> Iterable[Card]:
        passes, stage = self["passes"], self["stage"]
        if self["cloud"] == "toy":
            found = Answer(_toy(passes, **{name: self[name] for name in _SHAPE}), "done")
            shape = (f"{about[0].lower()} {self[name]:g}" for name, about in _SHAPE.items())
            themes, source = list(TOY_THEMES), " · ".join(["Toy (synthetic)", *shape])
        else:
            cell, study, corpus = self.ask_cell(), self.study, self.ask_corpus().value
            found = self.ask(("efr", study, passes), partial(_real, study, passes), after=cell)
            themes, source = corpus.themes if corpus else [], self.cell_source(cell)
        watched = source + f" · pass {passes}" * (passes > 1)
        yield OPENING.card(self)
        passage = partial(passage_plot, themes=themes, stage=stage)
        yield found.card("passage", "The training vectors", passage, source=watched)
        measures = partial(measures_plot, stage=stage)
        yield found.card("measures", "What each step changes", measures, source=watched)
        rivals = partial(rivals_plot, themes=themes)
        yield found.card("rivals", "EFR beside its rivals", rivals, source=source, span=FULL)
        yield found.card("passes", "Repeated passes", passes_plot, source=source)
        yield aside(
            "reading",
            "Where the pieces come from",
            r"The centre $\bar{x}$ and the covariance $V = P D P^\top$ are measured on the training"
            " vectors alone. $P$ holds the ellipse's axes, and $D$ the variance along each: the"
            " eigenvalues. Test vectors are moved by the same three steps.",
            "The two deciders both pick the theme whose mean is nearest. One uses a plain ruler."
            " Mahalanobis, the paper's choice, measures in units of a theme's own spread, and"
            " favours common themes.",
            "WCCN is within-class covariance normalisation: like step (c), but it rounds the themes"
            " in place of the whole cloud.",
            "Expect less of EFR on c-vectors than on the toy: training $T$ already leaves them"
            " nearly centred and round. At (d), lower their size to see the shadow spread.",
            span=HALF,
        )
