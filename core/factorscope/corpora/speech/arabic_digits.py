"""The Spoken Arabic Digit corpus: 88 speakers, 10 digits, 10 takes, 13 cepstra a frame.

Blank lines part the takes, which run by digit, then speaker (men first), then take. Speakers are
numbered within each gender, through the train file and then the test file.
"""

import re
from itertools import product
from pathlib import Path

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.front_end import with_derivatives
from factorscope.corpora.speech.utterances import Utterances, stack_takes
from factorscope.errors import InputError
from factorscope.runtime.workers import thread_map
from factorscope_data.public_corpora import PUBLIC_CORPORA

NAME = "spoken-arabic-digit"
# Each file's speakers, of each gender.
FILES = {
    "data/01_raw/Train_Arabic_Digit.txt": range(1, 34),
    "data/01_raw/Test_Arabic_Digit.txt": range(34, 45),
}
_BACKGROUND_SPEAKERS = 22
_CEPSTRA, _DIGITS, _TAKES = 13, 10, 10


def read_arabic_digits(folder: Path) -> Utterances:
    """The corpus in its folder, with two derivatives added and copied takes dropped."""
    takes: dict[tuple[str, int, int, int], Array] = {}
    seen: set[bytes] = set()
    copies = 0
    read = thread_map(_read_takes, [folder / name for name in FILES])
    for (name, speakers), blocks in zip(FILES.items(), read, strict=True):
        labels = list(product(range(_DIGITS), ("male", "female"), speakers, range(1, _TAKES + 1)))
        if len(blocks) != len(labels):
            raise InputError(
                f"{folder / name} has {len(blocks):,} takes, not {len(labels):,}: fetch it again."
            )
        for (digit, gender, speaker, take), block in zip(labels, blocks, strict=True):
            if block.tobytes() in seen:
                copies += 1
            else:
                seen.add(block.tobytes())
                takes[gender, speaker, digit, take] = with_derivatives(block)
    order = sorted(takes)
    frames, offsets = stack_takes([takes[label] for label in order])
    return Utterances(
        name=NAME,
        frames=frames,
        offsets=offsets,
        ids=np.array([f"{g[0]}{s:02}-{digit}-{take:02}" for g, s, digit, take in order]),
        speakers=np.array([f"{gender[0]}{speaker:02}" for gender, speaker, _, _ in order]),
        phrases=np.array([str(digit) for _, _, digit, _ in order]),
        groups=np.array([gender for gender, _, _, _ in order]),
        background=np.array([speaker <= _BACKGROUND_SPEAKERS for _, speaker, _, _ in order]),
        credit=PUBLIC_CORPORA[NAME].credit,
        notes=[
            f"Left out {copies} takes that are exact copies of another take.",
            f"The first {_BACKGROUND_SPEAKERS} speakers of each gender are the background.",
        ],
    )


def _read_takes(path: Path) -> list[Array]:
    from pyarrow import ArrowInvalid, csv, float32, py_buffer

    names = [str(n) for n in range(_CEPSTRA)]
    blocks = re.split(rb"\n[ \r]*\n", path.read_bytes().strip())
    try:
        table = csv.read_csv(
            py_buffer(b"\n".join(blocks)),
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=" "),
            csv.ConvertOptions(column_types=dict.fromkeys(names, float32()), null_values=[]),
        )
    except ArrowInvalid as error:
        raise InputError(f"{path} is damaged: fetch it again.") from error
    frames = np.concatenate([batch.to_tensor().to_numpy() for batch in table.to_batches()])
    return np.split(frames, np.cumsum([block.count(b"\n") + 1 for block in blocks[:-1]]))
