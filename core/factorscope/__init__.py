"""Factor analysis for theme identification and speaker verification.

Names load on first use, so that importing the package costs nothing.
"""

from factorscope.exports import lazy_exports

_HOMES = {
    "CVectorClassifier": "estimators.cvector_classifier",
    "EFR": "estimators.efr",
    "InputError": "errors",
    "MFA": "estimators.mfa",
    "MahalanobisClassifier": "estimators.mahalanobis",
    "PLDA": "estimators.plda",
    "SpeakerModel": "experiments.speakers.model",
    "SpeakerSettings": "experiments.speakers.settings",
    "TMFA": "estimators.tmfa",
    "ThemeExperiment": "experiments.themes.experiment",
    "ThemeModel": "experiments.themes.model",
    "ThemeSettings": "experiments.themes.settings",
    "TopicSweep": "estimators.topic_sweep",
    "TopicViews": "estimators.topic_views",
    "TotalVariability": "estimators.total_variability",
    "WCCN": "estimators.wccn",
    "audit": "experiments.themes.labelling",
    "compare_scores": "experiments.speakers.score_comparison",
    "det_curve": "scoring.det",
    "learning_curves": "experiments.themes.learning_curves",
    "load_transcripts": "corpora.transcript_sources",
    "load_utterances": "corpora.utterance_sources",
    "load_vectors": "corpora.vector_sources",
    "paired_difference": "scoring.accuracy",
    "paired_intervals": "scoring.det_intervals",
    "parallel": "runtime.workers",
    "reliability": "experiments.themes.reliability",
    "run_speakers": "experiments.speakers.trials",
    "suggest": "experiments.themes.labelling",
    "summarise": "experiments.themes.summary",
    "utterance_wav": "corpora.utterance_sources",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
