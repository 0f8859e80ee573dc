"""`refined` with all labels, few or suggested ones, on unknown themes and with wrong labels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import factorscope as fs
from benchmarks.measure import Table, print_tables
from factorscope.arrays import Array
from factorscope.corpora.text.splits import stratified_split
from factorscope.corpora.text.transcripts import NO_LABEL, Transcripts, number_themes
from factorscope.experiments.themes import refined
from factorscope.experiments.themes.learning_curves import _draw
from factorscope.experiments.themes.text_space import NGRAMS

CORPORA = {
    "earnings21, Kaldi": ("earnings21", None),
    "multidogo, 50% simulated WER": ("multidogo", 0.5),
    "multidogo": ("multidogo", None),
}
TFIDF = ("tfidf_svm", "char_tfidf_svm")
SETTINGS = fs.ThemeSettings(spaces=64)
DRAWS, ROUNDS = 10, 5


def _percent(value: float) -> str:
    return f"{100 * value:.1f}"


def _relabelled(corpus: Transcripts, labels: Array) -> Transcripts:
    names = ["" if label == NO_LABEL else corpus.themes[label] for label in labels]
    themes, numbers = number_themes(names)
    return replace(corpus, themes=themes, labels=numbers)


def _halved(corpus: Transcripts) -> Transcripts:
    """The first half of each text."""
    halves = [" ".join(words[: len(words) // 2]) for words in map(str.split, corpus.texts)]
    return replace(corpus, texts=halves, clean_texts=None)


def _resplit(corpus: Transcripts, seed: int) -> Transcripts:
    units = np.arange(len(corpus.texts))
    return replace(corpus, split=stratified_split(corpus.labels, units, (0.5, 0.2, 0.3), seed=seed))


def shapes() -> Iterator[tuple[str, list[Transcripts]]]:
    kaldi, google = map(fs.load_transcripts, ("earnings21", "earnings21:google"))
    noisy = fs.load_transcripts("multidogo", wer=0.5)
    yield "earnings21, Kaldi", [kaldi]
    yield "The same, four other splits", [_resplit(kaldi, seed) for seed in range(1, 5)]
    yield "earnings21, Kaldi, 125 words", [_halved(kaldi)]
    yield "earnings21, Google", [google]
    yield "earnings21, Google, 125 words", [_halved(google)]
    yield "earnings21, manual", [fs.load_transcripts("earnings21:manual")]
    yield "multidogo, 50% simulated WER", [noisy]
    yield "The same, two other splits", [_resplit(noisy, seed) for seed in (1, 2)]
    yield "multidogo", [fs.load_transcripts("multidogo")]
    yield "transit (synthetic)", [fs.load_transcripts("transit")]


def all_labels(corpora: list[Transcripts]) -> list[str]:
    experiments = [fs.ThemeExperiment(corpus) for corpus in corpora]
    *rivals, ours = (
        1 - float(np.mean([experiment.result(system).accuracy() for experiment in experiments]))
        for system in (*TFIDF, "refined")
    )
    return [*map(_percent, (*rivals, ours, 1 - ours / min(rivals)))]


def kernels(corpus: Transcripts) -> dict[str, str]:
    """What the parts that learn without labels earn, at five labels a theme."""
    recipe, test = refined.Recipe(fs.ThemeExperiment(corpus, SETTINGS).sweep), corpus.rows("test")
    choices = {
        "N-grams": [*NGRAMS],
        "N-grams and topics": [*NGRAMS, "topics"],
        "N-grams and latent axes": refined.LEXICAL,
        "N-grams, latent axes and topics": [*refined.LEXICAL, "topics"],
    }
    errors = np.empty((len(choices), DRAWS))
    with fs.parallel():
        for draw in range(DRAWS):
            train = _draw(corpus, 5, draw, SETTINGS.seed)[0]
            for place, names in enumerate(choices.values()):
                scores = recipe.candidate(
                    recipe.fit(train, corpus.labels[train], names), test
                ).scores
                errors[place, draw] = np.mean(scores.argmax(axis=1) != corpus.labels[test])
    return dict(zip(choices, map(_percent, errors.mean(axis=1)), strict=True))


def few_labels(corpus: Transcripts) -> dict[str, str]:
    systems = (*TFIDF, "refined_topics", "refined")
    curves = fs.learning_curves(fs.ThemeExperiment(corpus, SETTINGS), systems, [5], DRAWS)
    errors = {system: 1 - curves.accuracies[system].mean() for system in systems}
    rival = min(errors[system] for system in TFIDF)
    return {f"Errors of `{system}`": _percent(rate) for system, rate in errors.items()} | {
        "Fewer errors than the better TF-IDF": _percent(1 - errors["refined"] / rival)
    }


def suggested_rows(corpus: Transcripts, budget: int, rounds: int) -> Array:
    """From no labels, a sheet at a time."""
    labels = np.full(len(corpus.texts), NO_LABEL)
    pool = corpus.rows("train")
    texts, ids = [corpus.texts[row] for row in pool], [corpus.ids[row] for row in pool]
    own = replace(corpus, texts=texts, ids=ids, split=np.zeros(len(pool), int), clean_texts=None)
    for sheet in np.array_split(np.arange(budget), rounds):
        experiment = fs.ThemeExperiment(_relabelled(own, labels[pool]), SETTINGS)
        rows = pool[[call.row for call in fs.suggest(experiment, len(sheet))]]
        labels[rows] = corpus.labels[rows]
    return np.flatnonzero(labels != NO_LABEL)


def suggestions(corpus: Transcripts) -> dict[str, str]:
    """Ten labels a theme on average. The SVMs get their best cost on test."""
    experiment, budget = fs.ThemeExperiment(corpus, SETTINGS), 10 * len(corpus.themes)
    test = corpus.rows("test")
    learners = {system: experiment.learner(system, lambda: 0) for system in (*TFIDF, "refined")}

    def errors(system: str, *draws: Array) -> float:
        rates = []
        for rows in draws:
            present, labels = np.unique(corpus.labels[rows], return_inverse=True)
            found = [present[one.scores.argmax(1)] for one in learners[system](rows, labels, test)]
            rates.append(np.mean(found != corpus.labels[test], axis=1))
        return float(np.mean(rates, axis=0).min())

    random = np.random.default_rng(0)
    draws = [np.sort(random.choice(corpus.rows("train"), budget, False)) for _ in range(DRAWS)]
    rival = min(errors(system, *draws) for system in TFIDF)
    found = {"Errors: random labels, the better TF-IDF": _percent(rival)}
    found["Errors: random labels, `refined`"] = _percent(errors("refined", *draws[:5]))
    for name, rounds in (("one sheet", 1), (f"{ROUNDS} sheets", ROUNDS)):
        rate = errors("refined", suggested_rows(corpus, budget, rounds))
        found[f"Errors: {name}, `refined` (% fewer than TF-IDF)"] = (
            f"{_percent(rate)} ({100 * (1 - rate / rival):.0f})"
        )
    return found


def doubt(corpus: Transcripts, foreign: list[str]) -> dict[str, str]:
    """Each quarter of the themes is held out in turn."""
    test, known, unknown, other = corpus.split == 2, [], [], []
    for quarter in range(4):
        gone = corpus.labels % 4 == quarter
        taught = _relabelled(corpus, np.where(gone, NO_LABEL, corpus.labels))
        taught = replace(taught, split=np.where(gone, 2, corpus.split))
        model = fs.ThemeExperiment(taught, SETTINGS).model("refined")
        for found, rows in ((known, test & ~gone), (unknown, test & gone)):
            found += model.explain([corpus.texts[row] for row in np.flatnonzero(rows)])
        other += model.explain(foreign)
    kinds = {"Known themes": known, "Held-out themes": unknown, "Another corpus": other}
    return {
        f"{name}: above 0.9 / `fits` is no": " / ".join(
            map(_percent, np.mean([(v.probability > 0.9, not v.fits) for v in verdicts], axis=0))
        )
        for name, verdicts in kinds.items()
    }


def _cleanlab(corpus: Transcripts) -> Array:
    """Its usual recipe, on a logistic regression's cross-validated probabilities."""
    from cleanlab.rank import get_label_quality_scores

    features = TfidfVectorizer(sublinear_tf=True).fit_transform(corpus.texts)
    chances = cross_val_predict(
        LogisticRegression(C=30), features, corpus.labels, cv=5, method="predict_proba"
    )
    return np.argsort(get_label_quality_scores(corpus.labels, chances, method="normalized_margin"))


def wrong_labels(corpus: Transcripts, draws: int = 3) -> dict[str, str]:
    count, themes = len(corpus.texts) // 20, len(corpus.themes)
    found: dict[str, list[float]] = {"`audit`": [], "cleanlab on word TF-IDF": []}
    for draw in range(draws):
        random, labels = np.random.default_rng(draw), corpus.labels.copy()
        flipped = random.choice(len(labels), count, replace=False)
        labels[flipped] = (labels[flipped] + random.integers(1, themes, count)) % themes
        noisy = replace(corpus, labels=labels)
        ours = np.array([call.row for call in fs.audit(fs.ThemeExperiment(noisy, SETTINGS))])
        for shares, order in zip(found.values(), (ours, _cleanlab(noisy)), strict=True):
            shares.append(np.isin(order[:count], flipped).mean())
    return {name: _percent(float(np.mean(shares))) for name, shares in found.items()}


def _table(title: str, columns: list[dict[str, str]]) -> Table:
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return Table(title, ["%", *CORPORA], rows)


def run() -> Iterator[Table]:
    yield Table(
        "Test errors with all labels, %",
        ["Corpus", *(f"`{system}`" for system in (*TFIDF, "refined")), "Fewer than the better, %"],
        [[name, *all_labels(corpora)] for name, corpora in shapes()],
    )
    corpora = [fs.load_transcripts(name, wer=wer) for name, wer in CORPORA.values()]
    foreign = [corpora[2].texts[::4], corpora[0].texts[::4], corpora[0].texts[::4]]
    yield _table("Five labels a theme, ten draws", [*map(few_labels, corpora)])
    yield _table("Errors at five labels a theme, by kernels", [*map(kernels, corpora)])
    yield _table("Ten labels a theme, random or suggested", [*map(suggestions, corpora)])
    yield _table("Doubt", [*map(doubt, corpora, foreign)])
    yield _table("Flipped labels among the top 5%", [*map(wrong_labels, corpora)])


if __name__ == "__main__":
    print_tables(run())
