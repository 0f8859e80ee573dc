"""What a speaker experiment can be asked, and the limits of each setting. No heavy imports."""

from dataclasses import dataclass, fields, replace
from numbers import Integral

from factorscope.errors import InputError, require_range
from factorscope.factors import defaults
from factorscope.limits import (
    MAX_CHANNEL_RANK,
    MAX_ENROLMENT_TAKES,
    MAX_IVECTOR_SIZE,
    MAX_SPEAKER_GAUSSIANS,
    MAX_SPEAKER_RANK,
    MAX_TMFA_ITERATIONS,
)
from factorscope.runtime.seeds import MAX_SEED

SYSTEMS = {
    "gmm": "Diagonal GMM-UBM, with MAP-adapted means",
    "mfa": "Mixture of factor analysers: every frame has its own factors",
    "tmfa": "Speaker and channel factors tied over utterances, aligned by sampling",
    "tmfa-star": "The TMFA's parameters, scored frame by frame",
    "tmfa-fixed": "The TMFA with the UBM's fixed alignment, as in JFA",
    "ivector": "The first paper's T matrix and EFR, on speech",
    "refined": "Ours: a fusion of two smoothed, soft TMFAs and the i-vector",
}
VECTORS = "vectors"  # the one system that needs more than a corpus
EVERY_SYSTEM = {**SYSTEMS, VECTORS: "Your own vectors, through EFR and the i-vector's scoring"}
NEEDS_VECTORS = (
    "The system 'vectors' needs a vector for each take: give --vectors FILE, or vectors= in Python."
)
GROUPS = ("male", "female", "all")
IVECTOR_SCORINGS = ("plda", "cosine", "mahalanobis")

# Each whole-number setting: its name in messages, and its least and greatest values.
LIMITS = {
    "gaussians": ("The number of Gaussians", 1, MAX_SPEAKER_GAUSSIANS),
    "speaker_rank": ("The speaker rank", 1, MAX_SPEAKER_RANK),
    "channel_rank": ("The channel rank", 0, MAX_CHANNEL_RANK),
    "tmfa_iterations": ("The number of TMFA iterations", 1, MAX_TMFA_ITERATIONS),
    "ivector_size": ("The i-vector size", 2, MAX_IVECTOR_SIZE),
    "enrolment_takes": ("The number of enrolment takes", 1, MAX_ENROLMENT_TAKES),
    "seed": ("The seed", 0, MAX_SEED),
}

_TIED = ("speaker_rank", "channel_rank", "tmfa_iterations")
# The settings that only some systems read.
READS = {
    "gmm": (),
    "mfa": ("speaker_rank",),
    "tmfa": _TIED,
    "tmfa-star": _TIED,
    "tmfa-fixed": _TIED,
    "refined": ("speaker_rank", "ivector_size"),
    "ivector": ("ivector_size", "ivector_scoring"),
    VECTORS: ("ivector_scoring",),
}


@dataclass(frozen=True)
class SpeakerSettings:
    """One system on one group of speakers. Ranks and takes default to the paper's.

    Parameters
    ----------
    system : str
        "gmm", "mfa", "tmfa", "tmfa-star", "tmfa-fixed", "ivector", "refined" or "vectors".
    group : {"all", "male", "female"}
        "all" pools the genders.
    gaussians : int
        Components of the background model.
    phrase_dependent : bool
        Train one background model for each phrase.
    speaker_rank, channel_rank : int
        The numbers of speaker and of channel factors.
    ivector_size : int
        Numbers in an i-vector.
    ivector_scoring : {"plda", "cosine", "mahalanobis"}
        How i-vectors, or your own vectors, are compared.
    enrolment_takes : int
        Takes that enrol each model.
    seed : int
        Of every random choice.
    tmfa_iterations : int
        EM iterations of the TMFA.

    Examples
    --------
    >>> from factorscope import SpeakerSettings
    >>> SpeakerSettings("gmm", gaussians=32, phrase_dependent=True).label
    'gmm 32, phrase-dependent'
    """

    system: str = "tmfa"
    group: str = "all"  # "all" pools the genders
    gaussians: int = defaults.GAUSSIANS
    phrase_dependent: bool = False  # one background model per phrase
    speaker_rank: int = defaults.SPEAKER_RANK
    channel_rank: int = defaults.CHANNEL_RANK
    ivector_size: int = defaults.IVECTOR_SIZE
    ivector_scoring: str = "plda"
    enrolment_takes: int = 3
    seed: int = 0
    tmfa_iterations: int = defaults.TMFA_ITERATIONS

    def __post_init__(self) -> None:
        for name, value, choices in [
            ("system", self.system, EVERY_SYSTEM),
            ("group", self.group, GROUPS),
            ("i-vector scoring", self.ivector_scoring, IVECTOR_SCORINGS),
        ]:
            if value not in choices:
                raise InputError(f"There is no {name} {value!r}: choose from {', '.join(choices)}.")
        for field, (name, low, high) in LIMITS.items():
            number = getattr(self, field)
            if not isinstance(number, Integral):
                raise InputError(f"{name} must be a whole number, not {number!r}.")
            require_range(name, int(number), low, high)

    def essential(self) -> "SpeakerSettings":
        """With defaults for what this system does not read: equal settings give equal results."""
        unread = set().union(*READS.values()).difference(READS[self.system])
        if self.system == VECTORS:
            unread.add("gaussians")
        return replace(self, **{f.name: f.default for f in fields(self) if f.name in unread})  # type: ignore[arg-type]

    @property
    def label(self) -> str:
        """Such as "tmfa 64, phrase-dependent"."""
        size = "" if self.system == VECTORS else f" {self.gaussians}"
        return self.system + size + (", phrase-dependent" if self.phrase_dependent else "")
