import numpy as np
import pytest

from factorscope import ThemeExperiment, ThemeSettings
from factorscope.corpora.files.tables import write_csv
from factorscope.corpora.recogniser import with_recognition_errors
from factorscope.corpora.text.transcripts import SPLITS
from factorscope.corpora.transit import generate_transit


@pytest.fixture(scope="session")
def corpus():
    return with_recognition_errors(generate_transit(400), 0.2)


@pytest.fixture(scope="session")
def settings():
    return ThemeSettings(spaces=40, topics=15, iterations=30, gaussians=4, size=20)


@pytest.fixture(scope="session")
def experiment(corpus, settings):
    return ThemeExperiment(corpus, settings)


@pytest.fixture(scope="session")
def calls_csv(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("calls") / "calls.csv"
    themes, splits = np.array(corpus.themes)[corpus.labels], np.array(SPLITS)[corpus.split]
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = zip(corpus.ids, corpus.texts, themes, splits, strict=True)
        write_csv(file, ["id", "text", "theme", "split"], rows)
    return path
