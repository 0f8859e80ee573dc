import random
import unicodedata

import pytest

from factorscope.corpora.text.tokens import detect_language, stop_words, token_spans, tokenize
from factorscope.errors import InputError


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("apostrophe", ["'", "’", "ʼ"])
def test_one_token_however_it_is_typed(form, apostrophe):
    assert tokenize(unicodedata.normalize(form, f"L{apostrophe}ARRÊT")) == ["l", "arrêt"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("bus <unk> 38 [noise] late[background noise]", ["bus", "38", "late"]),
        ("café <unk> [bruit]\xa0noir", ["café", "noir"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("مَرْحَبًا، بك", ["مَرْحَبًا", "بك"]),
        ("车票ticket", ["车", "票", "ticket"]),
        ("1 < 2 and 3 > 2", ["1", "2", "and", "3", "2"]),
        ("", []),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens


def test_spans_agree_with_tokens_on_both_routes():
    draw = random.Random(0)
    for alphabet in ["aB1 _'<>[]\n-", "aÉe\u0302 ’<>[]Σह\u093f车\u200d"]:
        for _ in range(500):
            text = "".join(draw.choices(alphabet, k=14))
            spans = token_spans(text)
            assert [token for token, _, _ in spans] == tokenize(text)
            assert all(tokenize(text[start:end]) == [token] for token, start, end in spans)


def test_stop_lists_spare_words_that_name_themes():
    assert {"the", "t", "would"} <= stop_words("en")
    assert not {"order", "change", "card", "bill", "amount", "call", "last"} & stop_words("en")
    assert {"l", "est", "où"} <= stop_words("fr")
    assert not {"retour", "voie", "arrêt"} & stop_words("fr")
    assert stop_words("none") == frozenset()
    with pytest.raises(InputError, match="'klingon'"):
        stop_words("klingon")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("my modem, my cable", "en"),
        ("I have lost my card and I would like a new one before the weekend", "en"),
        ("Je voudrais savoir à quelle heure passe le bus pour aller à la gare", "fr"),
        ("Ich habe meine Karte verloren und brauche eine neue für die Woche", "de"),
        ("He perdido mi tarjeta y quiero una nueva para los viajes del lunes", "es"),
        ("Я потерял свою карту и хочу новую, но не знаю как это сделать", "ru"),
        ("zzyx qwfp 1 2 3 a", "none"),
        ("", "none"),
    ],
)
def test_language(text, language):
    assert detect_language([text]) == language


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_turkish_capitals(form):
    text = unicodedata.normalize(form, "İptal iptal İPTAL Işık ışık KIRIŞIK İSTASYONLARI In")
    words = ["iptal", "iptal", "iptal", "ışık", "ışık", "kırışık", "istasyonları", "in"]
    assert tokenize(text) == [token for token, _, _ in token_spans(text)] == words
    assert tokenize(text, turkish_i=False)[:2] == ["i\u0307ptal", "iptal"]
