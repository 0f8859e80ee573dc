"""Code that gives the page's numbers."""

from dataclasses import asdict

from factorscope.experiments.themes.settings import ThemeSettings
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.uploads import Upload

_CODE = """\
from factorscope import (
    ThemeExperiment, ThemeSettings, load_transcripts)

corpus = load_transcripts({source})
settings = ThemeSettings({settings})
experiment = ThemeExperiment(corpus, settings)

curve = experiment.sweep.curve()
at = curve.nearest({alpha!r})
print("one space:", curve.dev[at], curve.test[at])

result = experiment.result({system!r})
print("test:", result.accuracy(), result.interval())
print("EER:", result.det().eer)
print(result.confusion())

for cell, one in experiment.table().items():
    print(cell, one.accuracy("dev"), one.accuracy())
"""


def python_code(study: Study, system: str, alpha: float) -> str:
    """Every value goes in by `repr`, so a file's or column's name cannot become code."""
    where, defaults = study.source.where, asdict(ThemeSettings())
    if isinstance(where, Upload):
        where = where.path.name if where.path.is_file() else "the folder of your files"
    source = [repr(str(where)), *(f"{name}={value!r}" for name, value in study.source.options)]
    settings = [
        f"{name}={value!r}"
        for name, value in asdict(study.settings).items()
        if value != defaults[name] or name in ("gaussians", "size")
    ]
    return _CODE.format(
        source=", ".join(source), settings=", ".join(settings), alpha=alpha, system=system
    )
