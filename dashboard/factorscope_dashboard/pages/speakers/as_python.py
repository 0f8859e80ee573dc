"""Code that gives the page's numbers."""

from dataclasses import asdict
from pathlib import Path

from factorscope.experiments.speakers.settings import SYSTEMS, SpeakerSettings
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.uploads import Upload

_CODE = """\
{imports}
from factorscope import (
    SpeakerSettings, load_utterances, run_speakers)

utterances = load_utterances({loading})
settings = SpeakerSettings({settings})
"""
_SYSTEMS = """
for system in {systems}:
    one = replace(settings, system=system)
    result = run_speakers(utterances, one)
    det = result.det
    print(system, det.eer, det.det08, det.det10)
    print("  95%:", result.intervals)
"""
_ERRORS = """
result = run_speakers(utterances, settings)
det, target = result.det, result.is_target
print(det.eer, det.det08, det.det10)

accepted = result.scores >= {threshold!r}
print("misses:", (target & ~accepted).sum())
print("false alarms:", (~target & accepted).sum())
"""


def python_code(study: Study, threshold: float | None = None) -> str:
    """For every system, or for the errors of the study's own at a `threshold`.

    Every value goes in by `repr`, so a file's or column's name cannot become code.
    """
    speech, where, defaults = study.speech, study.speech.where, asdict(SpeakerSettings())
    imports = ["from dataclasses import replace"] * (threshold is None)
    if isinstance(where, Upload):
        where = Path(where.path.name if where.path.is_file() else "the folder of your files")
    loading = [repr(str(where)), f"channel={speech.channel!r}", f"group={study.loaded_group!r}"]
    if speech.gaussianise is not None:
        loading.append(f"gaussianise={speech.gaussianise!r}")
    if speech.columns or speech.audio_channel:
        imports.append("from factorscope.corpora.speech_corpora import (\n    RecordingOptions)")
        loading.append(
            f"options=RecordingOptions({dict(speech.columns)!r}, {speech.audio_channel})"
        )
    settings = [
        f"{name}={value!r}"
        for name, value in asdict(study.settings).items()
        if value != defaults[name] or name in ("system", "gaussians")
    ]
    start = _CODE.format(
        imports="\n".join(imports), loading=_wrapped(loading), settings=_wrapped(settings)
    )
    if threshold is None:
        return start.lstrip() + _SYSTEMS.format(systems=f"({_wrapped(list(map(repr, SYSTEMS)))})")
    return start.lstrip() + _ERRORS.format(threshold=threshold)


def _wrapped(arguments: list[str]) -> str:
    """Three to a line, which fits the drawer."""
    lines = (", ".join(arguments[at : at + 3]) for at in range(0, len(arguments), 3))
    return "\n    " + ",\n    ".join(lines)
