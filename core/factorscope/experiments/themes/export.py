"""c-vectors for other programs."""

import numpy as np

from factorscope.corpora.text.transcripts import SPLITS
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.vector_files import LabelledVectors


def labelled_cvectors(experiment: ThemeExperiment) -> LabelledVectors:
    """Every document's c-vector before EFR, at the experiment's Gaussians and size."""
    corpus = experiment.corpus
    labels = {
        "id": np.array(corpus.ids),
        "split": np.array(SPLITS)[corpus.split],
        "theme": np.array(corpus.themes)[corpus.labels],
        "corpus": np.full(len(corpus.ids), corpus.name),  # so that synthetic data stays marked
    }
    return LabelledVectors(labels, experiment.cvectors().vectors, "c")
