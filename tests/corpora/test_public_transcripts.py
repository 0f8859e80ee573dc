import numpy as np
import pytest

from factorscope.corpora.text.earnings21 import aligned_cuts
from factorscope.corpora.transcript_sources import corpus_name, load_transcripts
from factorscope.errors import InputError


def test_multidogo(mirror):
    corpus = load_transcripts("multidogo")
    assert np.bincount(corpus.split).tolist() == [1489, 214, 422]
    assert len(corpus.themes) == 7
    assert "Peskov" in corpus.credit


def test_earnings21_has_the_same_passages_in_every_text(mirror):
    manual = load_transcripts("earnings21:manual")
    assert len(manual.themes) == 44
    assert all(235 < len(text.split()) < 265 for text in manual.texts)
    assert np.bincount(manual.split) / len(manual.ids) == pytest.approx([0.5, 0.2, 0.3], abs=0.01)
    for name, wer in [("earnings21", 0.52), ("earnings21:google", 0.18)]:
        heard = load_transcripts(name)
        assert heard.wer == pytest.approx(wer, abs=0.015)
        assert heard.clean_texts == manual.texts
        assert heard.split.tolist() == manual.split.tolist()


def test_earnings21_sectors_are_split_by_call(mirror):
    corpus = load_transcripts("earnings21:manual:sector")
    calls = [name.split("-")[0] for name in corpus.ids]
    assert len(set(zip(calls, corpus.split, strict=True))) == 44
    assert len(set(zip(corpus.labels, corpus.split, strict=True))) == 9 * 3


def test_cuts_follow_the_alignment():
    said, heard = list("abcdefgh"), list("xaybdeZgh")
    assert aligned_cuts(said, heard, [0, 2, 5, 8]) == [0, 4, 6, 9]


def test_names_and_settings():
    assert corpus_name("earnings21:sector:kaldi") == "earnings21:sector"
    assert corpus_name("earnings21:google:manual") is None
    with pytest.raises(InputError, match="real recogniser"):
        load_transcripts("earnings21", wer=0.3)
    with pytest.raises(InputError, match=r"between 0 and 0\.9"):
        load_transcripts("transit", wer=50)
    with pytest.raises(InputError, match="'transt' is neither"):
        load_transcripts("transt")
