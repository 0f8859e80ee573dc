"""The built-in calls and the simulated recogniser."""

import hashlib
import re
from dataclasses import replace

import jiwer
import numpy as np
import pytest

from factorscope.corpora.recogniser import recognise, with_recognition_errors
from factorscope.corpora.text.sound_alikes import sound_alikes
from factorscope.corpora.text.tokens import tokenize
from factorscope.corpora.text.word_errors import align_words, word_error_rate
from factorscope.corpora.transcript_sources import load_transcripts
from factorscope.corpora.transit import generate_transit


@pytest.fixture(scope="module")
def clean():
    return generate_transit()


@pytest.fixture(scope="module")
def small():
    return generate_transit(200)


def test_shape(clean):
    assert np.bincount(clean.split).tolist() == [740, 447, 327]
    assert len(set(zip(clean.labels, clean.split, strict=True))) == 8 * 3
    assert len(set(np.bincount(clean.labels))) == 8
    assert len({word for text in clean.texts for word in tokenize(text)}) > 2500
    assert len(set(clean.texts)) == 1514


def test_calls_are_alternating_turns_of_plain_text(clean):
    for text in clean.texts:
        assert len(jiwer.ReduceToListOfListOfWords()(text)[0]) >= 100
        assert not re.search(r"[(){}|@:]|  | [,.?]", text)
        for number, turn in enumerate(text.split("\n")):
            assert re.match(r"\[caller\] [A-Z]" if number % 2 else r"\[agent\] [A-Z]", turn)


def test_the_default_is_the_same_in_every_process_and_version(clean):
    corpus = load_transcripts("transit")
    assert corpus.name == "transit (synthetic), simulated WER 50%"
    assert corpus.synthetic and corpus.clean_texts == clean.texts
    # Changes whenever the material or the recogniser does.
    assert hashlib.sha256("".join(corpus.texts).encode()).hexdigest()[:12] == "00596ea5af86"


def test_themes_overlap(clean):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, train, dev = np.array(clean.texts, dtype=object), clean.rows("train"), clean.rows("dev")
    model = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(texts[train], clean.labels[train])
    assert 0.7 < model.score(texts[dev], clean.labels[dev]) < 0.96


@pytest.mark.parametrize("wer", [0, 0.1, 0.5, 0.7, 0.9])
def test_rate_and_mix_as_jiwer_measures_them(small, wer):
    noisy = with_recognition_errors(small, wer)
    found = jiwer.process_words(small.texts, noisy.texts)
    assert found.wer == pytest.approx(wer, abs=0.03)
    assert noisy.wer == pytest.approx(found.wer, abs=0.01)
    if wer == 0:
        assert noisy.texts == small.texts
    elif wer < 0.9:  # at 0.9 too few words are right to tell an insertion from a substitution
        errors = np.array([found.substitutions, found.deletions, found.insertions])
        assert errors / errors.sum() == pytest.approx([0.76, 0.09, 0.14], abs=0.035)
    assert [t.count("\n[") for t in noisy.texts] == [t.count("\n[") for t in small.texts]


def test_labels_and_test_texts_do_not_reach_training_texts(small):
    texts = [t + " tickex" * 50 if s else t for t, s in zip(small.texts, small.split, strict=True)]
    changed = replace(small, texts=texts, labels=small.labels[::-1])
    first, second = (with_recognition_errors(corpus, 0.5).texts for corpus in (small, changed))
    assert all(first[row] == second[row] for row in small.rows("train"))


def test_a_word_is_misheard_in_many_ways(small):
    pairs = zip(small.texts, recognise(small.texts, 0.3), strict=True)
    aligned = [word for pair in pairs for word in align_words(*pair)]
    assert len({word.heard for word in aligned if word.said == "ticket"}) > 8


def test_confusions_sound_alike():
    lexicon = ["station", "fare", "bus", "fair", "night", "knight", "boss"]
    nearest = sound_alikes(["fare", "night", "bus"], lexicon, 2)[:, 0]
    assert [lexicon[index] for index in nearest] == ["fair", "knight", "boss"]


def test_tags_empty_texts_and_other_scripts():
    texts = ["", " <unk> [background noise] …", "где остановка автобуса " * 40]
    heard = recognise(texts, 0.5)
    assert heard[:2] == texts[:2]
    assert heard[2] != texts[2] and set(heard[2].split()) == set(texts[2].split())


def test_alignment():
    clean, noisy = "[agent] The bus is very late, sir.", "[agent] the boss is late sir um"
    aligned = align_words(clean, noisy)
    assert [(word.kind, word.said, word.heard) for word in aligned if word.kind != "correct"] == [
        ("substitution", "bus", "boss"),
        ("deletion", "very", ""),
        ("insertion", "", "um"),
    ]
    assert all(noisy[word.start : word.end] == word.heard for word in aligned)
    assert word_error_rate([clean], [noisy]) == 3 / 6
