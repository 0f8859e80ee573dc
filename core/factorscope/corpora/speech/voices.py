"""The built-in corpus: synthetic voices that say pass-phrases, heard through the real front end."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.speech.audio import Sound
from factorscope.corpora.speech.front_end import FrontEnd
from factorscope.corpora.speech.utterances import Utterances, stack_takes
from factorscope.corpora.speech.voices_synthesis import RATE, Voice, draw_voice, speak
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map
from factorscope_data.voices import PHRASES

GENDERS = ("female", "male")
SPEAKERS = 24  # of each gender; the first half are the background
TAKES = 9


class Take(NamedTuple):
    gender: str
    number: int  # of the speaker within the gender, from 1
    phrase: str
    repetition: int

    @property
    def speaker(self) -> str:
        return f"{self.gender[0]}{self.number:02}"

    @property
    def id(self) -> str:
        return f"{self.speaker}-{self.phrase.replace(' ', '_')}-{self.repetition}"

    def sound(self, channel: float) -> Sound:
        """The same whichever other takes are made."""
        place = [GENDERS.index(self.gender), self.number, list(PHRASES).index(self.phrase)]
        rng = np.random.default_rng([*place, self.repetition])
        return speak(_voice(self.gender, self.number), self.phrase, rng, channel)


@cache
def _voice(gender: str, number: int) -> Voice:
    return draw_voice(np.random.default_rng([GENDERS.index(gender), number]), gender == "female")


def voice_takes(genders: Sequence[str] = GENDERS) -> list[Take]:
    labels = product(genders, range(1, SPEAKERS + 1), PHRASES, range(1, TAKES + 1))
    return [Take(*label) for label in labels]


def make_voices(takes: Sequence[Take], channel: float) -> Utterances:
    front_end = FrontEnd(rate=RATE)

    def featurise(block: slice) -> list[Array]:
        return [front_end.features(take.sound(channel)) for take in takes[block]]

    features: list[Array] = []
    for block in thread_map(featurise, spans(len(takes), 32)):
        features += block
        report("Synthesising voices", len(features), len(takes))
    frames, offsets = stack_takes(features)
    return Utterances(
        name=f"voices (synthetic), channel {channel:g}",
        frames=frames,
        offsets=offsets,
        ids=np.array([take.id for take in takes]),
        speakers=np.array([take.speaker for take in takes]),
        phrases=np.array([take.phrase for take in takes]),
        groups=np.array([take.gender for take in takes]),
        background=np.array([take.number <= SPEAKERS // 2 for take in takes]),
        synthetic=True,
        notes=[
            "These voices are synthetic: their error rates say nothing about real speech.",
            f"The first {SPEAKERS // 2} speakers of each gender are the background.",
        ],
        front_end=front_end,
    )
