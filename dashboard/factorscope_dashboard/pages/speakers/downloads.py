"""What leaves the page: Kaldi's files, i-vectors and the speaker model."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from factorscope_dashboard.cards import Card
from factorscope_dashboard.controls import Button, Control
from factorscope_dashboard.pages.speakers.base import SpeechPage
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.recordings import forms_list


def _kaldi_zip(study: Study) -> bytes:
    from factorscope.experiments.speakers.export import kaldi_bundle

    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in kaldi_bundle(study.utterances(), study.result()).items():
            archive.writestr(name, content)
    return file.getvalue()


def _saved(save: Callable[[Path], None], name: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="factorscope-") as folder:
        save(path := Path(folder, name))
        return path.read_bytes()


def _ivectors(study: Study, suffix: str) -> bytes:
    from factorscope.experiments.speakers.export import corpus_ivectors

    utterances = study.at(system="ivector").utterances()
    vectors = corpus_ivectors(utterances, study.settings, study.speech.cache)
    return _saved(vectors.save, f"ivectors.{suffix}")


def _model(study: Study) -> bytes:
    from factorscope.experiments.speakers.model import train_speaker_model

    model = train_speaker_model(study.utterances(model=True), [study.settings], study.speech.cache)
    return _saved(model.save, "model")


_ABOUT = [
    ("Scores", "every trial's, for factorscope det or Kaldi's tools"),
    ("i-vectors", "one for each take, for your own back end"),
    ("Model", "for factorscope enrol and factorscope verify"),
]
_VECTORS = "One for every take of this gender, before EFR, with its speaker and phrase."
# By the end of the file's name: the button, its help, and the work.
_FILES: dict[str, tuple[str, str, Callable[[Study], bytes]]] = {
    "scores.zip": ("Scores for Kaldi", "Scores, trials, utt2spk and enrolment lists.", _kaldi_zip),
    "ivectors.csv": ("i-vectors as CSV", _VECTORS, partial(_ivectors, suffix="csv")),
    "ivectors.npz": ("i-vectors as npz", _VECTORS, partial(_ivectors, suffix="npz")),
    "speaker.model": (
        "Speaker model",
        "The sidebar's system, calibrated on held-out background speakers.",
        _model,
    ),
}


def controls(page: SpeechPage) -> Iterator[Control]:
    for ending, (label, help, _) in _FILES.items():
        action = partial(_download, page, ending)
        yield Button(ending.replace(".", "_"), label, help, action=action, place="downloads")


def _download(page: SpeechPage, ending: str) -> None:
    study, catalogue = page.ask_study()
    if not catalogue.done:
        page.notices = [catalogue.error or "The corpus is still being read: try again in a moment."]
        return
    study = (study.at(system="ivector") if "ivectors" in ending else study).essential
    where, settings = study.speech.where, study.settings
    corpus = where if isinstance(where, str) else "recordings"
    marked = "-synthetic" * catalogue.value.takes.synthetic
    system = "" if "ivectors" in ending else f"-{settings.system}"
    name = f"{corpus}{marked}-{settings.group}{system}-{ending}"
    page.download(name, (ending, study), partial(_FILES[ending][2], study))


def card(page: SpeechPage, source: str) -> Card:
    about = "Each is of the system and settings in the sidebar."
    plot = Plot("Take results away", about, html=forms_list(_ABOUT))
    return Card("downloads", plot, source=source)
