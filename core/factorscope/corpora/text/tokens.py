"""Words, stop lists and the language of a corpus."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import regex

from factorscope.errors import InputError

# A recogniser's or transcriber's mark: <unk>, [noise], [background noise].
TAG = r"<[^<>\s]{1,40}>|\[[^\[\]\s]{1,40}(?: [^\[\]\s]{1,40})?\]"
# Marks and joiners stay inside words. U+02BC is an apostrophe that Unicode files under letters.
# Chinese characters are written without spaces, so each is a token.
_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\u02bc]]"
_WORD = rf"\p{{Han}}|{_LETTER}+(?:(?:\p{{M}}+|[\u200c\u200d](?={_LETTER})){_LETTER}*)*"
_TAGS = regex.compile(TAG)
_TAG_OR_WORD = regex.compile(rf"(?V1){TAG}|({_WORD})")
_TURKISH_LETTER = regex.compile("[ıİğĞşŞ\u0307]")
# For bytes.translate, which needs 256 entries: lower case, and a space for all but [a-z0-9].
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128))) * 2

# Published English and French lists hold words such as "order", "bill" and "retour", which name
# themes. Ours hold the closed word classes and hesitations only.
_OWN_LISTS = ("en", "fr")
_LEAST_STOP_SHARE = 0.12  # running text has 30% or more; a list of another language matches less


def tokenize(text: str, turkish_i: bool = True) -> list[str]:
    """Lower-cased, composed words. Apostrophes and hyphens separate; tags are not words."""
    if text.isascii():
        return without_tags(text).encode().translate(_ASCII_WORDS).decode().split()
    return _fold(" ".join(_TAG_OR_WORD.findall(text)), turkish_i).split()


def without_tags(text: str) -> str:
    return _TAGS.sub(" ", text) if "<" in text or "[" in text else text


def token_spans(text: str) -> list[tuple[str, int, int]]:
    """The tokens of `tokenize`, each with its start and end in `text`."""
    words = (found for found in _TAG_OR_WORD.finditer(text) if found[1])
    return [(_fold(word[1]), word.start(), word.end()) for word in words]


def _fold(text: str, turkish_i: bool = True) -> str:
    """Turkish pairs İ with i, and I with ı. Only its other letters tell its I from ours."""
    text = unicodedata.normalize("NFC", text)
    if turkish_i and _TURKISH_LETTER.search(text):
        words = (w.replace("I", "ı") if _TURKISH_LETTER.search(w) else w for w in text.split())
        text = " ".join(words).replace("İ", "i").replace("i\u0307", "i")
    return unicodedata.normalize("NFC", text.lower())


def languages() -> list[str]:
    """The ISO 639-1 codes that have a stop list, then "none"."""
    import stopwordsiso

    return [*sorted(stopwordsiso.langs()), "none"]


@cache
def stop_words(language: str) -> frozenset[str]:
    if language in _OWN_LISTS:
        path = files("factorscope_data") / "stop_words" / f"{language}.txt"
        return frozenset(path.read_text("utf-8").split())
    if language not in languages():
        raise InputError(f"No stop list is named {language!r}: use {', '.join(languages())}.")
    import stopwordsiso

    # A phrase's words need not be stop words by themselves.
    entries = map(tokenize, stopwordsiso.stopwords(language))
    return frozenset(tokens[0] for tokens in entries if len(tokens) == 1)


def detect_language(texts: Sequence[str]) -> str:
    """The language whose stop list covers most of a sample's words, or "none" if none does."""
    sample = texts[:: len(texts) // 300 + 1]
    counts = Counter(token for text in sample for token in tokenize(text[:2000]))
    # Many lists hold every letter and digit, which says nothing about the language.
    words = {word for word in counts if not word.isdigit() and (len(word) > 1 or word > "z")}
    covered = {code: sum(counts[w] for w in words & stop_words(code)) for code in languages()}
    best = max(covered, key=lambda code: (covered[code], code == "en"))  # "my" is Afrikaans too
    return best if covered[best] > _LEAST_STOP_SHARE * counts.total() else "none"
