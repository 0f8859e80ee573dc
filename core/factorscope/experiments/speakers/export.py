"""Results for other programs: JSON rows, Kaldi's text files, and i-vectors."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.score_files import kaldi_text, kaldi_words
from factorscope.corpora.utterances import Utterances
from factorscope.experiments.speakers.protocol import evaluation_protocol, group_rows
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.training import Background, takes_of
from factorscope.experiments.speakers.trials import SpeakerResult
from factorscope.experiments.speakers.verifiers import ivectors
from factorscope.experiments.vector_files import LabelledVectors
from factorscope.runtime.archive import replacing
from factorscope.runtime.cache import StageCache
from factorscope.runtime.workers import parallel


def summary(result: SpeakerResult) -> dict[str, Any]:
    """Rates are fractions, and sizes are those really used."""
    det, settings = result.det, result.settings
    return {
        "system": settings.system,
        **result.sizes,
        "phrase_dependent": settings.phrase_dependent,
        "group": settings.group,
        "eer": det.eer,
        "det08": det.det08,
        "det10": det.det10,
        "min_cllr": det.min_cllr,
        "targets": det.targets,
        "nontargets": det.nontargets,
        "intervals": result.intervals,
    }


def results_json(utterances: Utterances, results: list[SpeakerResult]) -> str:
    about = {"corpus": utterances.name, "synthetic": utterances.synthetic}
    rows = [summary(result) for result in results]
    return json.dumps({**about, "credit": utterances.credit, "results": rows})


def kaldi_files(utterances: Utterances, result: SpeakerResult) -> tuple[bytes, bytes]:
    """Kaldi's `scores` and `trials`. A model goes by the id of its first enrolment take."""
    models = utterances.ids[result.enrolment[result.models, 0]]
    return kaldi_text(models, utterances.ids[result.tests], result.scores, result.is_target)


def corpus_ivectors(
    utterances: Utterances, settings: SpeakerSettings, cache: StageCache | None = None
) -> LabelledVectors:
    """Of every utterance in the group, before EFR, from the phrase-independent background."""
    trained_on = evaluation_protocol(
        utterances, settings.group, settings.enrolment_takes
    ).background
    background = Background(utterances, trained_on, settings, cache or StageCache())
    rows = np.flatnonzero(group_rows(utterances, settings.group))
    with parallel():
        vectors = ivectors(background.ubm, background.subspace, takes_of(utterances, rows))
    labels = {
        "id": utterances.ids[rows],
        "speaker": utterances.speakers[rows],
        "phrase": utterances.phrases[rows],
        "split": np.where(utterances.background[rows], "background", "evaluation"),
        "corpus": np.full(len(rows), utterances.name),  # so that synthetic data stays marked
    }
    return LabelledVectors(labels, vectors, "i")


def export_results(
    folder: Path, utterances: Utterances, results: list[SpeakerResult], asked: SpeakerSettings
) -> None:
    """Every result's scores, and each group's trials and i-vectors. `asked` sets their size."""

    def write(name: str, content: bytes) -> None:
        with replacing(folder / name) as file:
            file.write(content)

    write("results.json", results_json(utterances, results).encode())
    write("utt2spk", _lines(np.column_stack([utterances.ids, utterances.speakers])))
    for result in results:
        settings = result.settings
        scores, trials = kaldi_files(utterances, result)
        kind = "-pd" * settings.phrase_dependent
        write(f"{settings.group}-{settings.system}{kind}-{settings.gaussians}.scores", scores)
        write(f"{settings.group}.trials", trials)
        takes = utterances.ids[result.enrolment]
        write(f"{settings.group}.enrolment", _lines(np.column_stack([takes[:, 0], takes])))
    for group in dict.fromkeys(result.settings.group for result in results):
        vectors = corpus_ivectors(utterances, replace(asked, group=group))
        for suffix in ("csv", "npz"):
            vectors.save(folder / f"{group}-ivectors.{suffix}")


def _lines(rows: Iterable[Array]) -> bytes:
    return "".join(" ".join(kaldi_words(row)) + "\n" for row in rows).encode()
