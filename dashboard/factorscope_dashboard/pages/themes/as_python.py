"""Code that gives the page's numbers."""

from dataclasses import asdict
from pathlib import Path

from factorscope.experiments.themes.settings import ThemeSettings
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.uploads import Upload

_CODE = """\
from factorscope import (
    ThemeExperiment, ThemeSettings, load_transcripts)

corpus = load_transcripts({source})
settings = ThemeSettings({settings})
experiment = ThemeExperiment(corpus, settings{vectors})

curve = experiment.sweep.curve()
at = curve.nearest({alpha!r})
"""
_LABELLED = """\
print("one space:", curve.dev[at], curve.test[at])

result = experiment.result({system!r})
print(result.protocol.test + ":", result.accuracy(), result.interval())
print("EER:", result.det().eer)
print(result.confusion())

for cell, one in experiment.table().items():
    print(cell, one.accuracy("dev"), one.accuracy())
"""
_UNLABELLED = """\
print("entropy:", curve.entropy[at])
print(experiment.cvectors().to_frame())
"""


def _file_name(upload: Upload) -> str:
    return upload.path.name if upload.path.is_file() else "the folder of your vectors"


def python_code(study: Study, system: str, alpha: float, *, labelled: bool = True) -> str:
    """Every value goes in by `repr`, so a file's or column's name cannot become code."""
    where, options = study.source.arguments()
    defaults = asdict(ThemeSettings())
    if isinstance(study.source.where, Upload):
        where = Path(where).name if Path(where).is_file() else "the folder of your files"
        if names := [file.name for file in options.pop("labels_file") or ()]:
            options["labels_file"] = names if len(names) > 1 else names[0]
    source = [repr(str(where)), *(f"{name}={value!r}" for name, value in options.items())]
    settings = [
        f"{name}={value!r}"
        for name, value in asdict(study.settings).items()
        if value != defaults[name] or name in ("gaussians", "size")
    ]
    vectors = f", vectors={_file_name(study.vectors)!r}" if study.vectors else ""
    return (_CODE + (_LABELLED if labelled else _UNLABELLED)).format(
        source=", ".join(source),
        settings=", ".join(settings),
        alpha=alpha,
        system=system,
        vectors=vectors,
    )
