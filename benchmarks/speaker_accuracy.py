"""Speaker verification's error rates over five seeds, with intervals that resample speakers.

It needs the mirror, and takes about a quarter of an hour of one core. All figures are on the
evaluation speakers. No setting of ours was chosen on them; the GMM to beat is, in its favour.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.measure import Table, print_tables
from benchmarks.speaker_peers import scikit_learn_eer
from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.utterance_sources import load_utterances
from factorscope.experiments.speakers.protocol import evaluation_protocol
from factorscope.experiments.speakers.refined import IVECTOR_WEIGHT, Recipe
from factorscope.experiments.speakers.settings import SYSTEMS, SpeakerSettings
from factorscope.experiments.speakers.training import Background
from factorscope.experiments.speakers.trials import run_speakers, score_phrases
from factorscope.runtime.cache import StageCache, stage_key
from factorscope.runtime.workers import parallel
from factorscope.scoring.det import det_curve
from factorscope.scoring.det_intervals import Trials, paired_intervals

SEEDS = range(5)
GMM_SIZES = (16, 32, 64, 128, 256, 512)
# Some takes under this name match f43's models and not her own, in every digit.
SUSPECT = "f42"
ABLATIONS = {
    "the speaker's offsets": {"offsets": 0.0},
    "the position feature": {"position": False},
    "the phrase's background": {"by_phrase": False},
    "smoothing": {"ridge": 0.0, "pooling": 0.0, "widening": 1.0, "channel_scale": 1.0},
    "channel factors": {"channel_rank": 0},
    "the grid and the second pass": {
        "inference": replace(Recipe().inference, sampling=False, passes=1)
    },
}


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    group: str
    channel: float | None = None
    gaussianise: bool | None = None

    @property
    def utterances(self) -> Utterances:
        return _load(self)

    def trials(self, system: str, gaussians: int = 64, by_phrase: bool = False) -> list[Trials]:
        """For each seed."""
        settings = SpeakerSettings(system, self.group, gaussians, by_phrase)
        return [run_speakers(self.utterances, replace(settings, seed=s)).trials for s in SEEDS]

    def stream(self, recipe: Recipe, speaker_rank: int = 25) -> list[Trials]:
        """One of `refined`'s streams alone, for each seed."""
        protocol, stages = evaluation_protocol(self.utterances, self.group, 3), StageCache()

        def scores(seed: int) -> Array:
            settings = SpeakerSettings("refined", speaker_rank=speaker_rank, seed=seed)
            with parallel():
                stream = Background(self.utterances, protocol.background, settings, stages).stream(
                    recipe
                )
                matrices = score_phrases(
                    self.utterances, protocol.phrases, [stream] * len(protocol.phrases)
                )
            return np.concatenate(matrices, axis=None)

        key = stage_key(
            "stream-scores", Background.__module__, self.utterances.key, recipe, speaker_rank
        )
        each = stages.remember(key, lambda: [scores(seed) for seed in SEEDS])
        return [self.trials("gmm")[0]._replace(scores=values) for values in each]


@cache
def _load(case: Case) -> Utterances:
    options = {"channel": case.channel, "gaussianise": case.gaussianise, "group": case.group}
    return load_utterances(case.source, **options)


def _metric(runs: list[Trials], name: str = "eer") -> Array:
    curves = [det_curve(t.scores[t.is_target], t.scores[~t.is_target]) for t in runs]
    return np.array([getattr(curve, name) for curve in curves])


def _eer(runs: list[Trials]) -> str:
    return f"{100 * _metric(runs).mean():.2f} ± {100 * _metric(runs).std(ddof=1):.2f}"


def _ratio(first: list[Trials], second: list[Trials]) -> str:
    """Of the mean EERs. The bounds are the means of each seed's paired 95% interval."""
    pairs = zip(first, second, strict=True)
    low, high = np.mean([paired_intervals(*pair, ratio=True)["eer"] for pair in pairs], axis=0)
    return f"{_metric(first).mean() / _metric(second).mean():.2f} ({low:.2f}–{high:.2f})"


def _table(title: str, cases: list[Case], rows: dict) -> Table:
    """A column per case, from a function of the case for each row."""
    cells = [[name, *map(cell, cases)] for name, cell in rows.items()]
    return Table(title, ["", *(case.name for case in cases)], cells)


def every_system(cases: list[Case]) -> Table:
    def cell(case: Case, system: str, by_phrase: bool) -> str:
        result = run_speakers(case.utterances, SpeakerSettings(system, case.group, 64, by_phrase))
        return f"{100 * result.det.eer:.2f} / {result.det.det08:.3f} / {result.det.det10:.3f}"

    rows = {
        f"`{system}`" + ", phrase-dependent" * by_phrase: lambda c, s=system, p=by_phrase: cell(
            c, s, p
        )
        for by_phrase, system in product((False, True), SYSTEMS)
        if not (by_phrase and system == "refined")
    }

    def peer(case: Case) -> str:
        protocol = evaluation_protocol(case.utterances, case.group, 3)
        return f"{100 * scikit_learn_eer(case.utterances, protocol, 64, 0):.2f}"

    rows["scikit-learn GMM-UBM"] = peer
    return _table("Every system at 64 components, seed 0: EER % / det08 / det10", cases, rows)


def sampling(cases: list[Case]) -> Table:
    rows = {f"`{s}`": lambda c, s=s: _eer(c.trials(s)) for s in ("gmm", "tmfa-fixed", "tmfa")}
    for other in ("tmfa-fixed", "gmm"):
        rows[f"`tmfa` / `{other}`"] = lambda c, o=other: _ratio(c.trials("tmfa"), c.trials(o))
    title = "What sampling adds at 64 components: EER %, mean ± deviation of five seeds; ratios"
    return _table(title, cases, rows)


def against_the_best_gmm(cases: list[Case]) -> Table:
    @cache
    def best(case: Case) -> tuple[str, list[Trials]]:
        """Seed 0 picks three of all the GMMs, and five seeds the best of those."""
        forms = case, replace(case, gaussianise=True)

        def screened(form: Case, size: int, by_phrase: bool) -> float:
            settings = SpeakerSettings("gmm", case.group, size, by_phrase)
            return run_speakers(form.utterances, settings).det.eer

        ranked = sorted(product(forms, GMM_SIZES, (False, True)), key=lambda gmm: screened(*gmm))
        runs = {
            f"{size}{', phrase-dependent' * by_phrase}{', Gaussianised' * (form is not case)}": (
                form.trials("gmm", size, by_phrase)
            )
            for form, size, by_phrase in ranked[:3]
        }
        return min(runs.items(), key=lambda run: _metric(run[1]).mean())

    def costs(runs: list[Trials]) -> str:
        return " / ".join(f"{_metric(runs, name).mean():.3f}" for name in ("det08", "det10"))

    def without_suspect(case: Case) -> str:
        suspect = np.searchsorted(np.unique(case.utterances.speakers), SUSPECT)
        if SUSPECT not in case.utterances.speakers:
            return ""

        def others(t: Trials) -> Trials:
            kept = (t.model_speakers != suspect) & (t.test_speakers != suspect)
            return Trials(*(column[kept] for column in t))

        ours, theirs = ([*map(others, runs)] for runs in (case.trials("refined"), best(case)[1]))
        return f"{_eer(ours)} against {_eer(theirs)}; {_ratio(ours, theirs)}"

    rows = {
        "Best `gmm`, Gaussians": lambda c: best(c)[0],
        "Best `gmm`, EER %": lambda c: _eer(best(c)[1]),
        "`refined`, EER %": lambda c: _eer(c.trials("refined")),
        "Ratio (95% interval)": lambda c: _ratio(c.trials("refined"), best(c)[1]),
        "Best `gmm`, det08 / det10": lambda c: costs(best(c)[1]),
        "`refined`, det08 / det10": lambda c: costs(c.trials("refined")),
        f"After the fact, without {SUSPECT}, whose takes seem mislabelled": without_suspect,
    }
    return _table("`refined` against the best GMM-UBM, mean of five seeds", cases, rows)


def fusion(cases: list[Case]) -> Table:
    def cell(case: Case, runs: list[Trials]) -> str:
        return f"{100 * _metric(runs).mean():.2f}; {_ratio(runs, case.trials('refined'))}"

    def streams_only(case: Case) -> list[Trials]:
        pairs = zip(case.trials("refined"), case.trials("ivector"), strict=True)
        return [all_._replace(scores=all_.scores - IVECTOR_WEIGHT * i.scores) for all_, i in pairs]

    rows = {
        "Both streams, without the i-vector": lambda c: cell(c, streams_only(c)),
        "The first stream alone: no fusion": lambda c: cell(c, c.stream(Recipe())),
        "The i-vector alone": lambda c: cell(c, c.trials("ivector")),
    }
    return _table("What fusion earns: EER %; ratio to `refined` (95% interval)", cases, rows)


def ingredients(cases: list[Case]) -> Table:
    def cell(case: Case, change: dict, speaker_rank: int = 25) -> str:
        runs = case.stream(Recipe(**change), speaker_rank)
        return f"{100 * _metric(runs).mean():.2f}; {_ratio(runs, case.stream(Recipe()))}"

    rows = {f"Without {name}": partial(cell, change=change) for name, change in ABLATIONS.items()}
    rows["With one factor in all: nearly a GMM-UBM, with all the rest"] = partial(
        cell, change={"offsets": 0.0, "channel_rank": 0}, speaker_rank=1
    )
    title = "What each ingredient earns in the first stream: EER %; ratio to the whole stream"
    return _table(title, cases, rows)


def run() -> Iterator[Table]:
    commands = Path(os.environ.get("FACTORSCOPE_MIRROR", "")) / "arabic-speech-commands"
    digits = [
        Case(f"Digits, {who}", "spoken-arabic-digit", group)
        for who, group in [("men", "male"), ("women", "female")]
    ]
    varied = [replace(case, name=f"{case.name}, channel 1", channel=1.0) for case in digits]
    cases = digits + [Case("Commands", str(commands / "manifest.csv"), "all")] * commands.is_dir()
    yield against_the_best_gmm(cases)
    yield sampling(cases + varied)
    yield fusion(cases)
    yield every_system(cases)
    yield ingredients(cases)


if __name__ == "__main__":
    print_tables(run())
