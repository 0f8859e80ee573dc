"""Results for other programs: JSON rows, Kaldi's text files, and i-vectors."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.scores.score_files import kaldi_text, kaldi_words
from factorscope.corpora.speech.utterances import Utterances
from factorscope.errors import InputError
from factorscope.experiments.speakers.protocol import evaluation_protocol, group_rows
from factorscope.experiments.speakers.settings import VECTORS, SpeakerSettings
from factorscope.experiments.speakers.training import Background, takes_of
from factorscope.experiments.speakers.trials import SpeakerResult
from factorscope.experiments.speakers.verifiers import ivectors
from factorscope.experiments.vector_files import LabelledVectors, vectors_output
from factorscope.runtime.archive import replacing
from factorscope.runtime.cache import StageCache
from factorscope.runtime.outputs import Output, text_output
from factorscope.runtime.workers import parallel

_SUMMARY = "results.json"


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
        **({"seeds": _over_seeds(result)} if result.repeats else {}),
    }


def _over_seeds(result: SpeakerResult) -> dict[str, Any]:
    curves = [result.det, *result.repeats]
    measures = {
        name: {**result.spread(name)._asdict(), "values": [getattr(det, name) for det in curves]}
        for name in ("eer", "det08", "det10", "min_cllr")
    }
    return {"first": result.settings.seed, "count": len(curves), **measures}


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


def kaldi_bundle(utterances: Utterances, result: SpeakerResult) -> dict[str, bytes]:
    """By file name: the scores, the trials, each model's enrolment takes, and `utt2spk`."""
    takes = utterances.ids[result.enrolment]
    enrolment = _lines(np.column_stack([takes[:, 0], takes]))
    speakers = _lines(np.column_stack([utterances.ids, utterances.speakers]))
    contents = *kaldi_files(utterances, result), enrolment, speakers
    return dict(zip(_kaldi_names(result.settings), contents, strict=True))


def _kaldi_names(settings: SpeakerSettings) -> list[str]:
    group, system = settings.group, settings.system + ("-pd" if settings.phrase_dependent else "")
    size = "" if settings.system == VECTORS else f"-{settings.gaussians}"
    scores = f"{group}-{system}{size}.scores"
    return [scores, f"{group}.trials", f"{group}.enrolment", "utt2spk"]


def _vector_names(group: str) -> list[str]:
    return [f"{group}-ivectors.csv", f"{group}-ivectors.npz"]


def export_outputs(folder: Path, runs: list[SpeakerSettings]) -> list[Output]:
    """The files that `export_results` writes for the results of some settings."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"An export takes a folder, and {folder} is a file.")
    summary = text_output(folder / _SUMMARY, "from an export", r'{"corpus": .*, "synthetic": ')

    def objection(path: Path) -> str:
        """Nothing in a Kaldi file tells who wrote it, so its folder must."""
        exported = summary.path.is_file() and not summary.objection(summary.path)
        if path.name == "utt2spk" and (folder / "wav.scp").exists():
            return "belongs to a Kaldi data directory"
        return "" if exported and not path.is_symlink() else "is not from an export"

    kaldi = dict.fromkeys(name for settings in runs for name in _kaldi_names(settings))
    vectors = dict.fromkeys(name for settings in runs for name in _vector_names(settings.group))
    outputs = [summary, *(Output(folder / name, objection) for name in kaldi)]
    outputs += [vectors_output(folder / name) for name in vectors]
    return [output._replace(makes_folder=True) for output in outputs]


def export_results(
    folder: Path,
    utterances: Utterances,
    results: list[SpeakerResult],
    asked: SpeakerSettings,
    cache: StageCache | None = None,
    *,
    force: bool = False,
) -> None:
    """Every result's Kaldi files, and each group's i-vectors, whose sizes `asked` gives."""
    for output in export_outputs(folder, [result.settings for result in results]):
        output.check(force)
    folder.mkdir(parents=True, exist_ok=True)

    def write(name: str, content: bytes) -> None:
        with replacing(folder / name) as file:
            file.write(content)

    write(_SUMMARY, results_json(utterances, results).encode())
    for result in results:
        for name, content in kaldi_bundle(utterances, result).items():
            write(name, content)
    for group in dict.fromkeys(result.settings.group for result in results):
        vectors = corpus_ivectors(utterances, replace(asked, group=group), cache)
        for name in _vector_names(group):
            vectors.save(folder / name, force=force)


def _lines(table: Array) -> bytes:
    rows = zip(*map(kaldi_words, table.T), strict=True)
    return "".join(" ".join(row) + "\n" for row in rows).encode()
