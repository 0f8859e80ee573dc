"""A trained system of each kind: it enrols speakers, and scores test utterances against them.

M speakers, U test utterances. `owners` numbers the speaker of each enrolment take from 0. These
classes' names and fields are part of the saved model format.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.adaptation import adapted_scores, map_shifts
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.mfa import FactorMixture
from factorscope.factors.sequences import Sequences
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import Subspace
from factorscope.factors.tmfa.model import TiedMixture, aligned_log_likelihoods, sum_by
from factorscope.factors.tmfa.sampling import align
from factorscope.factors.tmfa.training import TiedSpeaker, enrol
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import checkpoint
from factorscope.scoring.efr import RadialPass, apply_radial, unit_length
from factorscope.scoring.plda import TwoCovariance


class Verifier(Protocol):
    @property
    def sizes(self) -> dict[str, int]:
        """The settings that the data may have cut, as really used."""

    def enrol(self, takes: Sequences, owners: Array) -> list[Any]:
        """A storable model for each speaker."""

    def score(self, speakers: list[Any], tests: Sequences) -> Array:
        """(M, U); higher means more alike."""


@storable("map-verifier")
@dataclass(frozen=True)
class MapVerifier:
    """`gmm` and `mfa`. A speaker is the shifts of the means."""

    mixture: DiagonalGMM | FactorMixture

    @property
    def sizes(self) -> dict[str, int]:
        sizes = {"gaussians": len(self.mixture.weights)}
        if isinstance(self.mixture, FactorMixture):
            sizes["speaker_rank"] = self.mixture.loadings.shape[2]
        return sizes

    def enrol(self, takes: Sequences, owners: Array) -> list[Array]:
        of_frames = np.repeat(owners, takes.lengths)
        speakers = range(owners.max() + 1)
        return [map_shifts(self.mixture, takes.frames[of_frames == owner]) for owner in speakers]

    def score(self, speakers: list[Array], tests: Sequences) -> Array:
        mixture, shifts = self.mixture, np.array(speakers)
        if isinstance(mixture, FactorMixture):
            return adapted_scores(mixture, shifts, mixture.solve(shifts), tests)
        return adapted_scores(mixture, shifts, shifts / mixture.variances, tests)


@storable("tied-verifier")
@dataclass(frozen=True)
class TiedVerifier:
    """`tmfa`; `tmfa-fixed` with an `aligner`; `tmfa-star` if scored `by_frame`."""

    model: TiedMixture
    aligner: DiagonalGMM | None = None
    by_frame: bool = False

    @property
    def sizes(self) -> dict[str, int]:
        return {
            "gaussians": len(self.model.weights),
            "speaker_rank": self.model.speaker_rank,
            "channel_rank": self.model.channel_rank,
        }

    def enrol(self, takes: Sequences, owners: Array) -> list[TiedSpeaker]:
        return enrol(self.model, takes, owners, align(self.model, takes, self.aligner))

    def score(self, speakers: list[TiedSpeaker], tests: Sequences) -> Array:
        fixed = None if self.aligner is None else align(self.model, tests, self.aligner)

        def log_likelihoods(model: TiedMixture) -> Array:
            checkpoint()
            if self.by_frame:
                return tests.sums(model.untied.log_likelihood(tests.frames))
            alignment = align(model, tests) if fixed is None else fixed
            return aligned_log_likelihoods(model, tests, alignment)

        claimed = np.array([log_likelihoods(speaker.model(self.model)) for speaker in speakers])
        scores: Array = (claimed - log_likelihoods(self.model)) / tests.lengths
        return scores


@dataclass(frozen=True)
class VectorVerifier:
    """`vectors`, whose takes are one frame each.

    A speaker is the mean of their takes' normalised vectors, and their number.
    """

    efr: list[RadialPass]
    plda: TwoCovariance
    scoring: str

    @property
    def sizes(self) -> dict[str, int]:
        return {"vector_size": len(self.efr[0].mean), "efr_rank": len(self.plda.mean)}

    def enrol(self, takes: Sequences, owners: Array) -> list[tuple[Array, int]]:
        counts = np.bincount(owners)
        means = sum_by(owners, apply_radial(self.efr, takes.frames), len(counts)) / counts[:, None]
        return list(zip(means, counts.tolist(), strict=True))

    def score(self, speakers: list[tuple[Array, int]], tests: Sequences) -> Array:
        means, counts = map(np.array, zip(*speakers, strict=True))
        vectors = apply_radial(self.efr, tests.frames)
        if self.scoring == "plda":
            return self.plda.log_ratios(means, counts, vectors)
        if self.scoring == "mahalanobis":
            return -0.5 * self.plda.squared_distances(means, vectors)
        cosines: Array = unit_length(means) @ vectors.T
        return cosines


@storable("ivector-verifier")
@dataclass(frozen=True)
class IvectorVerifier:
    """`ivector`: a `VectorVerifier` of the takes' i-vectors."""

    ubm: DiagonalGMM
    subspace: Subspace
    efr: list[RadialPass]
    plda: TwoCovariance
    scoring: str

    @property
    def sizes(self) -> dict[str, int]:
        return {"gaussians": len(self.ubm.weights), "ivector_size": self.subspace.size}

    @property
    def _back_end(self) -> VectorVerifier:
        return VectorVerifier(self.efr, self.plda, self.scoring)

    def _vectors(self, takes: Sequences) -> Sequences:
        return Sequences(ivectors(self.ubm, self.subspace, takes), np.arange(len(takes) + 1))

    def enrol(self, takes: Sequences, owners: Array) -> list[tuple[Array, int]]:
        return self._back_end.enrol(self._vectors(takes), owners)

    def score(self, speakers: list[tuple[Array, int]], tests: Sequences) -> Array:
        return self._back_end.score(speakers, self._vectors(tests))


@storable("fused-verifier")
@dataclass(frozen=True)
class FusedVerifier:
    """`refined`: a weighted sum of scores. A speaker is their model in each member."""

    members: list[Verifier]
    weights: list[float]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: size for member in self.members for name, size in member.sizes.items()}

    def enrol(self, takes: Sequences, owners: Array) -> list[tuple[Any, ...]]:
        return list(zip(*(member.enrol(takes, owners) for member in self.members), strict=True))

    def score(self, speakers: list[tuple[Any, ...]], tests: Sequences) -> Array:
        return np.tensordot(self.weights, member_scores(self, speakers, tests), 1)


def member_scores(verifier: Verifier, speakers: list[Any], tests: Sequences) -> Array:
    """(members, M, U). Any verifier but a fused one is its own only member."""
    if not isinstance(verifier, FusedVerifier):
        return verifier.score(speakers, tests)[None]
    members = enumerate(verifier.members)
    return np.array([each.score([own[n] for own in speakers], tests) for n, each in members])


def ivectors(ubm: DiagonalGMM, subspace: Subspace, utterances: Sequences) -> Array:
    """(U, size), holding only a block's statistics at a time."""
    blocks = (list(utterances[block]) for block in utterances.blocks(2**15))
    return np.concatenate([subspace.extract(baum_welch(ubm, block)) for block in blocks])
