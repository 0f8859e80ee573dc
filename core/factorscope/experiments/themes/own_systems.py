"""Users' own systems, as learners: their vectors, and their scikit-learn classifiers of texts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.corpora.vectors.vectors import Vectors
from factorscope.errors import InputError
from factorscope.experiments.themes.backend import backend_learner, fit_efr
from factorscope.experiments.themes.settings import SYSTEMS, VECTORS
from factorscope.experiments.themes.validation import Candidate, Learner
from factorscope.scoring.efr import RadialPass

LEAST_PROBABILITY = 1e-6  # trees and neighbours give 0, which has no logarithm


def document_vectors(corpus: Transcripts, vectors: Vectors) -> Array:
    """(documents, size), in the corpus's order."""
    if shared := [name for name, count in Counter(corpus.ids).items() if count > 1]:
        raise InputError(
            f"Documents of {corpus.name} share ids, such as {listed(shared, 3)}, so {vectors.name} "
            "cannot tell them apart: give each its own."
        )
    return vectors.of(corpus.ids, "documents")


def vectors_efr(corpus: Transcripts, vectors: Array, passes: int) -> list[RadialPass]:
    return fit_efr(vectors[corpus.fitted], len(corpus.themes), passes)


def vectors_learner(corpus: Transcripts, vectors: Array, passes: int) -> Learner:
    efr = vectors_efr(corpus, vectors, passes)
    return backend_learner(efr, vectors, lambda _: None, {"size": len(efr[-1].eigenvalues)})


def checked_classifiers(classifiers: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(classifiers, Mapping):
        raise InputError('classifiers must be a dict by name, such as {"mine": pipeline}.')
    for name, classifier in classifiers.items():
        if not isinstance(name, str) or not re.search(r"\w", name):
            raise InputError(f"A classifier needs a name, not {name!r}.")
        if name in (*SYSTEMS, VECTORS):
            raise InputError(f"A system is already named {name!r}: give yours another name.")
        methods = ("get_params", "fit", "predict")
        if isinstance(classifier, type) or not all(hasattr(classifier, m) for m in methods):
            raise InputError(
                f"{name} must be a scikit-learn classifier of texts, such as "
                "make_pipeline(TfidfVectorizer(), LogisticRegression())."
            )
    return dict(classifiers)


def classifier_learner(corpus: Transcripts, name: str, classifier: Any, seed: int) -> Learner:
    """Each fit is a clone's, on raw texts and the themes' names. Unset seeds become `seed`."""
    from sklearn.base import clone

    settings = classifier.get_params()
    unset = [key for key in settings if key.endswith("random_state") and settings[key] is None]

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        names = np.array(corpus.themes)[corpus.labels[train]]
        themes = names[np.unique(labels, return_index=True)[1]]  # in the order of `labels`
        fitted = clone(classifier).set_params(**dict.fromkeys(unset, seed))
        try:
            fitted.fit([corpus.texts[row] for row in train], names)
            scores = _scores(fitted, [corpus.texts[row] for row in scored], themes)
        except ValueError as error:  # which may quote every text
            raise InputError(
                f"The classifier {name}, which is given a list of raw texts and the themes' names, "
                f"failed: {str(error)[:300]}"
            ) from error
        yield Candidate(None, scores, {})

    return learn


def _scores(fitted: Any, texts: list[str], themes: Array) -> Array:
    """(texts, themes). The highest is always that of `predict`, so its accuracy is its own."""
    predicted = np.asarray(fitted.predict(texts)).reshape(-1, 1) == themes
    if len(predicted) != len(texts) or not predicted.any(axis=1).all():
        raise ValueError("predict must give one of those names for each text.")
    if hasattr(fitted, "predict_proba"):
        scores = np.log(np.maximum(fitted.predict_proba(texts), LEAST_PROBABILITY))
    elif hasattr(fitted, "decision_function"):
        scores = np.asarray(fitted.decision_function(texts))
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    else:
        return np.asarray(predicted, float)
    if scores.shape != predicted.shape or not np.isfinite(scores).all():
        raise ValueError("it must give each text a finite score for each theme.")
    columns = list(fitted.classes_)
    scores = scores[:, [columns.index(theme) for theme in themes]].astype(float)
    scores[predicted] = scores.max(axis=1) + 1e-6
    return np.asarray(scores)
