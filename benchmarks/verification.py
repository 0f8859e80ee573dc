"""A saved speaker model's decisions in noise, on a telephone and on phrases that it never heard.

It needs the mirror, and takes about ten minutes of one core. The model is what `speakers --save`
gives by default on arabic-speech-commands. The evaluation speakers enrol and are tested from files.
"""

import csv
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import noisy_rooms
from benchmarks.measure import Table, print_tables
from benchmarks.noisy_rooms import RATE, Conditions, Effect, clean
from factorscope import InputError, SpeakerModel, SpeakerSettings, det_curve, load_utterances
from factorscope.arrays import Array
from factorscope.experiments.speakers.model import train_speaker_model
from factorscope.experiments.speakers.settings import SYSTEMS

ENROLMENT, TESTS = slice(3), slice(3, None, 2)  # of the ten takes; every other test saves time
HEADER = ["False accepts, %", "Misses, %", "Unusable, %", "Cllr"]

Takes = dict[tuple[str, str], list[Array]]  # samples, by phrase and speaker
Frames = dict[tuple[str, str], list[Array | None]]  # None where a recording is unusable


def _read(manifest: Path) -> Takes:
    takes = defaultdict(list)
    with manifest.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            samples, _ = soundfile.read(manifest.parent / row["path"])
            takes[row["phrase"], row["speaker"]].append(samples)
    return takes


def _heard(model: SpeakerModel, takes: Takes, effect: Effect) -> Frames:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:

        def frames(samples: Array) -> Array | None:
            samples = effect(samples, rng)
            path = Path(folder, "take.wav")
            soundfile.write(path, samples / max(np.abs(samples).max(), 1), RATE)
            with suppress(InputError):
                return model.frames(path)
            return None

        return {key: list(map(frames, own)) for key, own in takes.items()}


def _errors(model: SpeakerModel, enrolment: Frames, tests: Frames) -> list[str]:
    """An unusable trial is neither accepted nor missed, and has a ratio of 1 in Cllr."""
    llrs, targets = [], []
    for (phrase, speaker), own in enrolment.items():
        asked = [(who, t) for (p, who), said in tests.items() if p == phrase for t in said[TESTS]]
        ratios = np.full(len(asked), np.nan)
        if usable := [take for take in own[ENROLMENT] if take is not None]:
            judged = {n: take for n, (_, take) in enumerate(asked) if take is not None}
            ratios[[*judged]] = model.enrol(speaker, usable).verify(speaker, [*judged.values()])
        llrs.append(ratios)
        targets += [who == speaker for who, _ in asked]
    llr, target = np.concatenate(llrs), np.array(targets)
    shares = llr[~target] > 0, llr[target] <= 0, np.isnan(llr)
    cllr = det_curve(np.nan_to_num(llr[target]), np.nan_to_num(llr[~target])).cllr
    return [*(f"{100 * share.mean():.1f}" for share in shares), f"{cllr:.2f}"]


def run() -> Iterator[Table]:
    manifest = Path(os.environ["FACTORSCOPE_MIRROR"], "arabic-speech-commands", "manifest.csv")
    corpus, everyone = load_utterances(manifest), _read(manifest)
    background = set(corpus.speakers[corpus.background])
    takes = {key: own for key, own in everyone.items() if key[1] not in background}
    talkers = [own[0] for key, own in everyone.items() if key not in takes]
    model = train_speaker_model(corpus, [SpeakerSettings(system) for system in SYSTEMS])
    heard = cache(lambda effect: _heard(model, takes, effect))

    def table(title: str, conditions: Conditions) -> Table:
        rows = [[name, *_errors(model, *map(heard, sides))] for name, sides in conditions.items()]
        return Table(f"`{model.settings.system}` {title}", ["Condition", *HEADER], rows)

    yield table("in kinds of noise that it trained on", noisy_rooms.trained_kinds())
    rows = []
    for phrase in sorted(set(corpus.phrases)):
        without = train_speaker_model(corpus.select(corpus.phrases != phrase), [model.settings])
        said = {key: own for key, own in heard(clean).items() if key[0] == phrase}
        rows.append([phrase, *_errors(without, said, said)])
    yield Table("Trained without the phrase that is tested", ["Phrase", *HEADER], rows)
    yield table("in kinds that it never heard", noisy_rooms.other_kinds(talkers))


if __name__ == "__main__":
    print_tables(run())
