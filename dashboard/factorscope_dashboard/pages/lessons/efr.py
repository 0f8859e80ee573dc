"""Lesson: Eigen Factor Radial normalisation, on a cloud that the student shapes or a real one."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, ClassVar

from factorscope.experiments.lessons.clouds import (
    COMPARED_PASSES,
    Cloud,
    EfrStudy,
    study_efr,
    toy_cloud,
)
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside, stops
from factorscope_dashboard.pages.themes.settings import TranscriptsPage
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.plots.lessons.clouds import (
    alternatives_plot,
    animation_plot,
    measures_plot,
    passes_plot,
)
from factorscope_dashboard.plots.theme_tables import used_settings
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card
from factorscope_dashboard.ui.settings import Result, Scale, Slider, menu
from factorscope_dashboard.ui.widgets import Heading

TOY_THEMES: tuple[str, ...] = ("theme 1", "theme 2", "theme 3")
_SHAPE = {"stretch": 3.0, "tilt": 35.0, "offset": 2.0, "separation": 3.0, "radial": 0.0}
_TOY = {"cloud": "toy", "passes": 1, **_SHAPE}

OPENING = Opening(
    "How do you make distances between vectors fair?",
    "In a cloud of raw vectors, some directions vary far more than others, and some"
    " vectors are simply longer. Neither need have anything to do with the theme. Eigen Factor"
    " Radial normalisation (EFR) removes both, in three steps. Press Play.",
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
            "The cloud is so thin that themes overlap. Drag on to (c): they part, and the"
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
            "Every length is 1, yet the points lie inside the circle: you see only 2 of their"
            " 100 coordinates.",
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


def _shape_slider(name: str, label: str, doc: str, *span: float) -> Slider:
    return Slider(_SHAPE[name], stops=stops(*span), label=label, doc=doc)


class EfrLesson(TranscriptsPage):
    """The lesson on EFR, with a cloud that the student shapes or a real one."""

    title = "EFR"
    figure_of: ClassVar = {"stage": "animation", "passes": "animation"}

    stage = Slider(
        0.0,
        stops=stops(0, 3, 0.01),
        scale=Scale(scrub=True, play=9),
        label="Stage, a = 0 to d = 3",
        doc="0 is (a), as given; 1 is (b), rotated; 2 is (c), scaled; 3 is (d), of length one.",
    )
    passes = Slider(
        1,
        stops=range(1, COMPARED_PASSES + 1),
        label="Pass",
        doc="Which pass of EFR to watch. Each starts from stage (d) of the one before.",
    )
    cloud = menu(
        {"toy": "A toy cloud, in 2-D", "real": "A corpus's c-vectors"},
        "Vectors",
        "The c-vectors are those of the Themes page, and need its sweep the first time.",
    )
    stretch = _shape_slider(
        "stretch", "Stretch", "How many times longer the cloud is than wide.", 1, 10, 0.5
    )
    tilt = _shape_slider("tilt", "Tilt", "The angle of its long axis, in degrees.", 0, 180, 5)
    offset = _shape_slider(
        "offset", "Offset", "How far its centre lies to the right of the origin.", 0, 5, 0.25
    )
    separation = _shape_slider(
        "separation",
        "Theme separation",
        "How far the three themes lie from the centre.",
        0,
        6,
        0.25,
    )
    radial = _shape_slider(
        "radial", "Uneven lengths", "Moves each point to or from the centre, at random.", 0, 1, 0.1
    )
    cvector = Result("The c-vector system's result.")
    normalised = Result("The cloud through EFR, and through the alternatives.")

    def request(self) -> None:
        if self.cloud == "toy":
            shape = {name: getattr(self, name) for name in _SHAPE}
            self.normalised = Answer(_toy(self.passes, **shape), "done")
            return
        super().request()
        study, passes = self.study, self.passes
        self.cvector = self.ask_result(study, "cvector", self.ask_curve(study))
        found = self.ask(("efr", study, passes), partial(_real, study, passes), after=self.cvector)
        self.normalised = found.when(self.transcripts, self.cvector)

    def sidebar(self) -> list[Any]:
        toy, real = [Heading("Shape it"), *_SHAPE], ["corpus", "wer", "size", "gaussians"]
        return ["stage", "passes", "cloud", *(toy if self.cloud == "toy" else real)]

    def more_settings(self) -> list[str]:
        """Less the EFR passes, which this page shows side by side."""
        more = [name for name in super().more_settings() if name != "efr_passes"]
        return [] if self.cloud == "toy" else more

    def cards(self) -> Iterator[Card]:
        found, stage = self.normalised, self.stage
        if self.cloud == "toy":
            shape = (f"{self.param[n].label} {getattr(self, n):g}".lower() for n in _SHAPE)
            themes, source = TOY_THEMES, " · ".join(["Toy (synthetic)", *shape])
        else:
            themes = self.transcripts.value.themes if found.done else ()
            source = self.source(used_settings(self.cvector.value) if found.done else "")
        watched = f"{source} · pass {self.passes}" if self.passes > 1 else source
        yield OPENING.card(self)
        animation = partial(animation_plot, themes=themes, stage=stage)
        yield card("animation", "The training vectors", found, animation, source=watched)
        measures = partial(measures_plot, stage=stage)
        yield card("measures", "What each step changes", found, measures, source=watched)
        alternatives = partial(alternatives_plot, themes=themes)
        yield card(
            "alternatives",
            "EFR beside the alternatives",
            found,
            alternatives,
            source=source,
            span=FULL,
        )
        yield card("passes", "Repeated passes", found, passes_plot, source=source)
        yield aside(
            "reading",
            "Where the pieces come from",
            r"The centre $\bar{x}$ and the covariance $V = P D P^\top$ are measured on the training"
            " vectors alone. $P$ holds the ellipse's axes, and $D$ the variance along each: the"
            " eigenvalues. Test vectors are moved by the same three steps.",
            "Both classifiers pick the theme whose mean is nearest. One uses plain Euclidean"
            " distance. Mahalanobis, the paper's choice, measures in units of the spread within"
            " themes, and favours common themes.",
            "WCCN is within-class covariance normalisation: like step (c), but it rounds the themes"
            " in place of the whole cloud.",
            "Expect less of EFR on c-vectors than on the toy: training $T$ already leaves them"
            " nearly centred and round. At (d), a smaller size brings them nearer the circle.",
            span=HALF,
        )
