"""Factor analysis for theme identification and speaker verification.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "CVectorClassifier": "experiments.themes.estimator",
    "EFR": "scoring.efr",
    "InputError": "errors",
    "MFA": "factors.mfa",
    "MahalanobisClassifier": "scoring.mahalanobis",
    "SpeakerModel": "experiments.speakers.model",
    "SpeakerSettings": "experiments.speakers.settings",
    "TMFA": "factors.tmfa",
    "ThemeExperiment": "experiments.themes.experiment",
    "ThemeModel": "experiments.themes.model",
    "ThemeSettings": "experiments.themes.settings",
    "TopicSweep": "topics.sweep",
    "TotalVariability": "factors.total_variability",
    "det_curve": "scoring.det",
    "load_transcripts": "corpora.transcript_sources",
    "load_utterances": "corpora.utterance_sources",
    "parallel": "runtime.workers",
    "run_speakers": "experiments.speakers.trials",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'factorscope' has no attribute {name!r}")
    return getattr(import_module(f"factorscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
