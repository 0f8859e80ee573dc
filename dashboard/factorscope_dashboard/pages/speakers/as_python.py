"""Code that gives a tab's numbers. Values go in by `repr`, so no user's name can become code."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.experiments.speakers.settings import SYSTEMS, SpeakerSettings
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.plots.speaker_tables import TABLE_ROWS
from factorscope_dashboard.uploads import Upload

_DEFAULT_OPTIONS = RecordingOptions()
_IMPORTS = """\
from factorscope import (
    SpeakerSettings, load_utterances, run_speakers)
"""
_REPLACE = "from dataclasses import replace\n"
_SYSTEMS = """
for system in [{systems}]:
    one = replace(settings, system=system)
    result = run_speakers(utterances, one)
    det = result.det
    print(system, det.eer, det.det08, det.det10)
    print("  95%:", result.intervals)
"""
_VECTORS = """
one = replace(settings, system="vectors"{group})
det = run_speakers(utterances, one{vectors}).det
print("vectors", det.eer, det.det08, det.det10)
"""
_PAIRED = """
from factorscope.scoring.det_intervals import (
    paired_intervals)
{pinned}
before = run_speakers(pinned_utterances, pinned_settings{before})
now = run_speakers(utterances, settings{now})
print(paired_intervals(
    now.trials, before.trials, seed=settings.seed))
"""
_ERRORS = """
result = run_speakers(utterances, settings{vectors})
det, target = result.det, result.is_target
print(det.eer, det.det08, det.det10)

accepted = result.scores >= {threshold!r}
print("misses:", (target & ~accepted).sum())
print("false alarms:", (~target & accepted).sum())
"""
_SAMPLING = """
from factorscope.experiments.speakers.sampling_view import (
    sampling_view)

row = list(utterances.ids).index({take!r})
view = sampling_view(
    utterances, settings, row, enrolment={enrolment!r})
print(view.best, view.surface.max())
print((view.sampled != view.fixed).sum(), "frames move")
background = sampling_view(utterances, settings, row)
gain = view.log_likelihood - background.log_likelihood
print("score:", gain / len(view.fixed))
"""
_TABLE = """
for system, gaussians, by_phrase in [{rows}]:
    for group in {groups!r}:
        one = replace(
            settings, system=system, gaussians=gaussians,
            phrase_dependent=by_phrase, group=group)
        det = run_speakers(utterances, one).det
        print(one.label, group, det.eer, det.det08, det.det10)
"""


def systems_code(study: Study, pinned: Study | None) -> str:
    systems = _SYSTEMS.format(systems=_wrapped(list(map(repr, SYSTEMS)), 4))
    systems += _vectors_row(study, "")
    paired = ""
    if pinned:
        before, now = _vectors(pinned.essential), _vectors(study.essential)
        setting_up = _setting_up(pinned, "pinned_").rstrip()
        paired = _PAIRED.format(pinned=setting_up, before=before, now=now)
    return _REPLACE + _IMPORTS + _setting_up(study) + systems + paired


def errors_code(study: Study, threshold: float) -> str:
    errors = _ERRORS.format(threshold=threshold, vectors=_vectors(study.essential))
    return _IMPORTS + _setting_up(study) + errors


def sampling_code(study: Study, take: str, enrolment: list[int] | None) -> str:
    return _IMPORTS + _setting_up(study) + _SAMPLING.format(take=take, enrolment=enrolment)


def table_code(study: Study, groups: list[str]) -> str:
    table = _TABLE.format(rows=_wrapped(list(map(repr, TABLE_ROWS)), 2), groups=groups)
    table += "".join(
        _vectors_row(study, f",\n    group={group!r}, phrase_dependent=False") for group in groups
    )
    return _REPLACE + _IMPORTS + _setting_up(study.at(group="all")) + table


def _vectors_row(study: Study, group: str) -> str:
    return _VECTORS.format(group=group, vectors=_vectors(study)) if study.vectors else ""


def _vectors(study: Study) -> str:
    """The last argument of `run_speakers`, if the study has vectors."""
    return f",\n    vectors={_file_name(study.vectors)!r}" if study.vectors else ""


def _file_name(upload: Upload) -> str:
    return upload.path.name if upload.path.is_file() else "the folder of your files"


def _setting_up(study: Study, prefix: str = "") -> str:
    """Code that defines `utterances` and `settings`, with `prefix` before both names."""
    speech, where = study.speech, study.speech.where
    if isinstance(where, Upload):
        where = _file_name(where)
    loading = [repr(str(where)), f"channel={speech.channel!r}", f"group={study.loaded_group!r}"]
    if speech.gaussianise is not None:
        loading.append(f"gaussianise={speech.gaussianise!r}")
    options = [
        f"{name}={value!r}"
        for name, value in vars(replace(speech.options, confine=False)).items()
        if value != getattr(_DEFAULT_OPTIONS, name)
    ]
    imports = ""
    if options:
        imports = "from factorscope.corpora.speech_corpora import (\n    RecordingOptions)\n"
        loading.append(f"options=RecordingOptions({_wrapped(options, 1)})")
    defaults = asdict(SpeakerSettings())
    settings = [
        f"{name}={value!r}"
        for name, value in asdict(study.settings).items()
        if value != defaults[name] or name in ("system", "gaussians")
    ]
    return (
        f"{imports}\n{prefix}utterances = load_utterances({_wrapped(loading, 3)})\n"
        f"{prefix}settings = SpeakerSettings({_wrapped(settings, 3)})\n"
    )


def _wrapped(items: Sequence[str], each: int) -> str:
    """A few to a line, to fit the drawer."""
    lines = (", ".join(items[at : at + each]) for at in range(0, len(items), each))
    return "\n    " + ",\n    ".join(lines)
