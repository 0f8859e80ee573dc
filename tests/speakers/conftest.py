import numpy as np
import pytest

from factorscope.corpora.speech.utterances import Utterances, stack_takes


def make_corpus(speakers=6, phrases=2, takes=5, channel=0.2, seed=0):
    """Of each gender, `speakers` in the background and as many evaluated; 6 features."""
    rng = np.random.default_rng(seed)
    sounds, voicing = 3 * rng.normal(size=(phrases, 4, 6)), rng.normal(size=(phrases, 4, 6, 3))
    frames, labels = [], []
    for gender in ("male", "female"):
        for number in range(2 * speakers):
            voice = (
                sounds + 0.4 * voicing @ rng.normal(size=3) + 0.6 * rng.normal(size=sounds.shape)
            )
            for phrase, take in np.ndindex(phrases, takes):
                said = voice[phrase].repeat(rng.integers(3, 8, 4), axis=0)
                frames.append(rng.normal(said + channel * rng.normal()).astype(np.float32))
                name = f"{gender[0]}{number:02}"
                labels.append(
                    (f"{name}-{phrase}-{take}", name, f"p{phrase}", gender, number < speakers)
                )
    columns = map(np.array, zip(*labels, strict=True))
    return Utterances("toy (synthetic)", *stack_takes(frames), *columns, synthetic=True)


@pytest.fixture(scope="session")
def corpus():
    return make_corpus()


@pytest.fixture(scope="session")
def three_phrases():
    return make_corpus(phrases=3)
