"""EFR as an animation, on a toy cloud or on real c-vectors, and the alternatives to it."""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.scoring.efr import RadialPass, apply_radial, fit_radial, unit_length
from factorscope.scoring.linear import class_means_and_within
from factorscope.scoring.mahalanobis import fit_mahalanobis, wccn

STEPS = 10  # frames from one stage to the next
COMPARED_PASSES = 5
TOY_THEMES, TOY_TRAIN, TOY_TEST = 3, 300, 3000


@dataclass(frozen=True)
class Cloud:
    train: Array  # (N, R)
    train_labels: Array
    test: Array
    test_labels: Array

    @staticmethod
    def of(corpus: Transcripts, vectors: Array) -> "Cloud":
        """From a vector for every document."""
        train, test = corpus.rows("train"), corpus.rows("test")
        if corpus.folds is not None and not len(test):  # one fold stands in
            held = corpus.folds[train] == 0
            train, test = train[~held], train[held]
        return Cloud(vectors[train], corpus.labels[train], vectors[test], corpus.labels[test])


def toy_cloud(
    stretch: float, tilt: float, offset: float, separation: float, radial: float, seed: int = 0
) -> Cloud:
    """Three round themes about the origin, then distorted in the three ways that EFR undoes.

    Each point's length is multiplied by exp(`radial` × a normal draw). The cloud is then made
    `stretch` times as long as it is wide, turned by `tilt` degrees, and moved right by `offset`.
    """
    random, labels = np.random.default_rng(seed), np.arange(TOY_TRAIN + TOY_TEST) % TOY_THEMES
    centres = separation * np.exp(2j * np.pi * (labels / TOY_THEMES + 1 / 24))
    points = centres + random.standard_normal((len(labels), 2)) @ [1, 1j]
    points *= np.exp(radial * random.standard_normal(len(labels)))
    points *= 1.8 / points.real.std()
    points = (points.real + 1j * points.imag / stretch) * np.exp(1j * np.radians(tilt)) + offset
    vectors = np.column_stack([points.real, points.imag])
    return Cloud(vectors[:TOY_TRAIN], labels[:TOY_TRAIN], vectors[TOY_TRAIN:], labels[TOY_TRAIN:])


@dataclass(frozen=True)
class Animation:
    """The training vectors in M frames from stage (a) to (d); every STEPS-th is a stage."""

    times: Array  # (M,) from 0 to 3
    points: Array  # (M, N, 2): two coordinates of each vector
    axes: Array  # (M, 2, 2): the first two principal axes, one deviation long, as rows
    lengths: Array  # (M, N), in all R dimensions
    eigenvalues: Array  # (M, R), falling


def animate(vectors: Array, fitted: RadialPass) -> Animation:
    """With over two dimensions, the view turns from coordinates 1 and 2 to the principal plane."""
    _, rotated, whitened, unit = fitted.stages(vectors)
    start, end = np.eye(vectors.shape[1], 2), _two_columns(fitted.axes)
    # An eigenvector's sign is free. This one makes the step from (a) to (b) a turn, not a flip.
    signs = np.array([1, -1 if np.linalg.det(_two_columns(end.T)) < 0 else 1])
    fractions, shown, whole = np.arange(1, STEPS + 1) / STEPS, [], []
    for part in (0, *fractions):
        left, _, right = np.linalg.svd((1 - part) * start + part * end * signs, full_matrices=False)
        whole.append(vectors - part * fitted.mean)
        shown.append(whole[-1] @ left @ right)
    for before, after in ((rotated, whitened), (whitened, unit)):
        whole += [(1 - part) * before + part * after for part in fractions]
    shown += [_two_columns(frame) * signs for frame in whole[STEPS + 1 :]]
    points = np.array(shown)
    return Animation(
        times=np.arange(len(points)) / STEPS,
        points=points,
        axes=(_two_columns(whitened) * signs).T @ points / len(vectors),
        lengths=np.array([np.linalg.norm(frame, axis=1) for frame in whole]),
        eigenvalues=np.array([spectrum(frame, vectors.shape[1]) for frame in whole]),
    )


def _two_columns(matrix: Array) -> Array:
    return matrix @ np.eye(matrix.shape[1], 2)


def spectrum(vectors: Array, size: int) -> Array:
    """(size,): the covariance's eigenvalues, falling; zero for axes that EFR has dropped."""
    centred = vectors - vectors.mean(axis=0)
    eigenvalues = np.linalg.eigvalsh(centred.T @ centred / len(vectors))[::-1].clip(0)
    return np.pad(eigenvalues, (0, size - len(eigenvalues)))


@dataclass(frozen=True)
class Evaluation:
    """A normalisation that was fitted on train, and two classifiers' accuracy on test after it."""

    nearest_mean: float  # by plain Euclidean distance
    mahalanobis: float  # Eq. 4
    condition_number: float  # the largest eigenvalue over the smallest


def evaluate(cloud: Cloud, train: Array, test: Array) -> Evaluation:
    """`train` and `test` are the cloud's vectors after some normalisation."""
    means, _ = class_means_and_within(train, cloud.train_labels)
    nearness = test @ means.T - np.sum(means**2, axis=1) / 2
    scores = fit_mahalanobis(train, cloud.train_labels).scores(test)
    [principal] = fit_radial(train)
    return Evaluation(
        nearest_mean=float(np.mean(nearness.argmax(axis=1) == cloud.test_labels)),
        mahalanobis=float(np.mean(scores.argmax(axis=1) == cloud.test_labels)),
        condition_number=float(principal.eigenvalues[0] / principal.eigenvalues[-1]),
    )


@dataclass(frozen=True)
class EfrStudy:
    cloud: Cloud
    shown_pass: int
    animation: Animation  # of that pass
    stages: list[Evaluation]  # that pass's (a) to (d)
    passes: list[Evaluation]  # after 0, 1, 2, ... passes
    alternatives: dict[str, Evaluation]  # given, length, wccn and efr (one pass)
    # (N, 2) each; if R > 2, all in the given cloud's principal plane.
    alternative_points: dict[str, Array]


def study_efr(cloud: Cloud, shown_pass: int = 1) -> EfrStudy:
    fitted = fit_radial(cloud.train, max(shown_pass, COMPARED_PASSES))
    after = [
        (apply_radial(fitted[:count], cloud.train), apply_radial(fitted[:count], cloud.test))
        for count in range(len(fitted) + 1)
    ]
    train, test = after[shown_pass - 1]
    shown = fitted[shown_pass - 1]
    stages = zip(shown.stages(train), shown.stages(test), strict=True)
    projection = wccn(cloud.train, cloud.train_labels)
    alternatives = {
        "given": after[0],
        "length": (unit_length(cloud.train), unit_length(cloud.test)),
        "wccn": (cloud.train @ projection, cloud.test @ projection),
        "efr": after[1],
    }
    view = fitted[0].axes if cloud.train.shape[1] > 2 else np.eye(cloud.train.shape[1])
    return EfrStudy(
        cloud=cloud,
        shown_pass=shown_pass,
        animation=animate(train, shown),
        stages=[evaluate(cloud, *stage) for stage in stages],
        passes=[evaluate(cloud, *vectors) for vectors in after],
        alternatives={name: evaluate(cloud, *vectors) for name, vectors in alternatives.items()},
        alternative_points={
            name: _two_columns(moved if name == "efr" else moved @ view)  # EFR has turned already
            for name, (moved, _) in alternatives.items()
        },
    )
