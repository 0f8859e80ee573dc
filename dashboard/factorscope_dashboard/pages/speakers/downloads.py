"""What leaves the page: Kaldi's files, i-vectors and the speaker model."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from factorscope_dashboard.pages.speakers.base import SpeechPage
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.ui.widgets import Download


def _kaldi_zip(study: Study) -> bytes:
    from factorscope.experiments.speakers.export import kaldi_bundle

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in kaldi_bundle(study.utterances(), study.result()).items():
            archive.writestr(name, content)
    return file.getvalue()


def _saved(save: Callable[[Path], None], name: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="factorscope-") as folder:
        path = Path(folder, name)
        save(path)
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


def downloads(page: SpeechPage, *, has_model: bool) -> Iterator[Download]:
    catalogue, current = page.catalogue.value, page.study
    corpus = "recordings" if page.corpus in page.own else page.corpus
    marked = "-synthetic" if catalogue and catalogue.takes.synthetic else ""
    for ending, (label, about, work) in _FILES.items():
        study, system = current.essential, f"-{page.system}"
        if "ivectors" in ending:
            study, system = current.at(system="ivector").essential, ""
        yield Download(
            ending.replace(".", "-"),
            label,
            about,
            f"{corpus}{marked}-{study.settings.group}{system}-{ending}",
            partial(page.fetch, (ending, study), partial(work, study)),
            disabled=not (has_model if work is _model else catalogue),
        )
