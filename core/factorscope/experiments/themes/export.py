"""c-vectors for other programs."""

import numpy as np

from factorscope.corpora.text.transcripts import SPLITS
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.vector_files import LabelledVectors


def labelled_cvectors(experiment: ThemeExperiment) -> LabelledVectors:
    """Every document's c-vector before EFR, at the experiment's Gaussians and size."""
    corpus = experiment.corpus
    themes = np.array(corpus.theme_names())
    labels = {
        "id": np.array(corpus.ids),
        "split": np.where(themes == "", "unlabelled", np.array(SPLITS)[corpus.split]),
        "theme": themes,
        "corpus": np.full(len(corpus.ids), corpus.name),  # so that synthetic data stays marked
    }
    return LabelledVectors(labels, experiment.cvectors().vectors, "c")
