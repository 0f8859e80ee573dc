"""A few synthetic voices saved as a user's recordings."""

import csv
import shutil
from pathlib import Path

import numpy as np
import soundfile

from factorscope.corpora.speech.voices import voice_takes

AWKWARD = {"m05": "<img src=x onerror=alert(1)>", "m06": "=1+1", "m07": "<!--<script></script>"}


def write_recordings(folder, speaker_column="speaker"):
    """8 men say a phrase 6 times, in stereo with channel 1 backwards. Gives a zip of the folder."""
    everything = voice_takes(["male"])
    phrase = everything[0].phrase
    takes = [t for t in everything if t.number <= 8 and t.repetition <= 6 and t.phrase == phrase]
    folder.mkdir()
    with (folder / "manifest.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", speaker_column, "phrase", "split"])
        for take in takes:
            samples, rate = take.sound(1.0)
            both = np.column_stack([samples[::-1], 0.5 * samples])
            soundfile.write(folder / f"{take.id}.wav", both, rate)
            part = "background" if take.number <= 4 else "evaluation"
            rows.writerow(
                [f"{take.id}.wav", AWKWARD.get(take.speaker, take.speaker), "<unk>", part]
            )
        rows.writerow(["gone.wav", "m01", "<unk>", "background"])
    return Path(shutil.make_archive(folder, "zip", folder))
