"""The one way in for speech: a corpus's name or a path gives utterances, or one take's audio."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.speech import recording_corpus
from factorscope.corpora.speech.audio import UnusableRecording, read_sound
from factorscope.corpora.speech.channel import with_channel
from factorscope.corpora.speech.front_end import FRAMES_PER_SECOND
from factorscope.corpora.speech.recording_files import listed_recordings
from factorscope.corpora.speech.take_sounds import recorded_sounds, voice_sounds
from factorscope.corpora.speech.utterances import Utterances, joined, stack_takes
from factorscope.corpora.speech_corpora import (
    MAX_CHANNEL,
    SPEECH_CORPORA,
    RecordingOptions,
    speech_corpus_name,
)
from factorscope.errors import InputError, require_range
from factorscope.runtime.cache import StageCache, stage_key
from factorscope.runtime.workers import thread_map

if TYPE_CHECKING:
    from pandas import DataFrame

GAUSSIANISE_SECONDS = 2  # of speech in the median take, from which Gaussianisation is the default

_USUAL = RecordingOptions()


def load_utterances(
    source: "str | Path | DataFrame",
    *,
    channel: float | None = None,
    gaussianise: bool | None = None,
    group: str = "all",
    options: RecordingOptions = _USUAL,
    cache: StageCache | None = None,
) -> Utterances:
    """The features of a named corpus of speech, or of your own recordings.

    Parameters
    ----------
    source : str, path or DataFrame
        "voices" (synthetic) or "spoken-arabic-digit"; or a folder, zip or manifest. A DataFrame is
        a manifest, whose paths start from the current folder.
    channel : float, optional
        How much a simulated channel varies between takes. None is the corpus's default.
    gaussianise : bool, optional
        Short-term Gaussianisation. None applies it only if the takes are long enough.
    group : {"all", "male", "female"}
        Whose takes to load.
    options : RecordingOptions
        A manifest's columns and encoding, and the audio channel.
    cache : StageCache, optional
        None is the shared cache.

    Returns
    -------
    Utterances
        With `ids`, all takes' `frames` as (frames, features), the import report as `notes`, and
        `to_frame()`.

    Examples
    --------
    >>> from factorscope import load_utterances
    >>> load_utterances("voices", group="female").synthetic
    True
    """
    cache = cache or StageCache()
    name, amount = speech_corpus_name(source), _channel_amount(source, channel)
    if group not in ("all", "male", "female"):
        raise InputError(f"The group must be male, female or all, not {group!r}.")
    if name == "voices":
        genders = ["female", "male"] if group == "all" else [group]
        corpus = joined([_voices(gender, amount, cache) for gender in genders])
        corpus = replace(corpus, sounds=partial(voice_sounds, amount))
    else:
        corpus = _arabic_digits(cache) if name else _recordings(source, options, cache)
        if amount:
            corpus = with_channel(corpus, amount)
    corpus = _normalised(corpus, gaussianise)
    if group == "all" or name == "voices":
        return corpus
    if group not in corpus.groups:
        raise InputError(f"{corpus.name} marks no speaker as {group}.")
    return corpus.select(corpus.groups == group)


def utterance_wav(
    source: "str | Path | DataFrame",
    utterance_id: str,
    *,
    channel: float | None = None,
    options: RecordingOptions = _USUAL,
) -> bytes | None:
    """One take of a corpus, to listen to.

    Parameters
    ----------
    source, channel, options
        As in `load_utterances`. The channel is heard on "voices" alone: elsewhere it is added to
        the features.
    utterance_id : str
        One of the corpus's `ids`.

    Returns
    -------
    bytes or None
        A WAV file, or None if the corpus has no audio.

    Examples
    --------
    >>> from factorscope import load_utterances, utterance_wav
    >>> utterance_wav("voices", load_utterances("voices", group="female").ids[0])[:4]
    b'RIFF'
    """
    name = speech_corpus_name(source)
    if name and not SPEECH_CORPORA[name].has_audio:
        return None
    if name:
        from factorscope.corpora.speech.voices import voice_takes

        for take in voice_takes():
            if take.id == utterance_id:
                return take.sound(_channel_amount(source, channel)).wav()
    else:
        with listed_recordings(source, options) as found:
            if entry := found.recordings.get(utterance_id):
                try:
                    sound = read_sound(entry.path, options.audio_channel, entry.start, entry.end)
                except UnusableRecording as reason:
                    raise InputError(f"{entry.name} {reason}.") from reason
                return sound.wav()
    raise InputError(f"The corpus has no utterance {utterance_id!r}.")


def _channel_amount(source: "str | Path | DataFrame", channel: float | None) -> float:
    if channel is None:
        name = speech_corpus_name(source)
        return SPEECH_CORPORA[name].default_channel if name else 0.0
    require_range("The channel variation", channel, 0, MAX_CHANNEL)
    return round(float(channel), 6)  # a slider's 0.30000000000000004 is 0.3


def _remembered(cache: StageCache, read: Callable[[], Utterances], *inputs: object) -> Utterances:
    return cache.remember(stage_key("features", __name__, *inputs), read)


def _voices(gender: str, channel: float, cache: StageCache) -> Utterances:
    def synthesise() -> Utterances:
        from factorscope.corpora.speech.voices import make_voices, voice_takes

        return make_voices(voice_takes([gender]), channel)

    return _remembered(cache, synthesise, "voices", gender, channel)


def _arabic_digits(cache: StageCache) -> Utterances:
    from factorscope.corpora.files.download import corpus_files
    from factorscope.corpora.speech.arabic_digits import FILES, NAME, read_arabic_digits

    folder = corpus_files(NAME)
    digests = [recording_corpus.file_digest(folder / name) for name in FILES]
    return _remembered(cache, partial(read_arabic_digits, folder), NAME, digests)


def _recordings(
    source: "str | Path | DataFrame", options: RecordingOptions, cache: StageCache
) -> Utterances:
    if isinstance(source, str) and not Path(source).exists():
        raise InputError(f"{source} is neither a path nor a corpus ({', '.join(SPEECH_CORPORA)}).")
    if options.audio_channel is not None:
        require_range("The audio channel", options.audio_channel, 1, 1024)
    name = "DataFrame"
    if isinstance(source, str | PathLike):
        source = path = Path(source).absolute()
        # "manifest.csv" alone would not tell one corpus's figures from another's.
        if path.stem.lower() in ("manifest", "wav") and not options.confine:
            name = f"{path.resolve().parent.name}/{path.name}"
        else:
            name = path.resolve().name
    with listed_recordings(source, options) as found:
        headers = recording_corpus.read_headers(found)
        read = partial(recording_corpus.read_corpus, name, found, headers, options.audio_channel)
        contents = recording_corpus.contents(found, headers)
        corpus = _remembered(cache, read, name, options.audio_channel, contents)
    return replace(corpus, sounds=partial(recorded_sounds, source, options))


def _normalised(corpus: Utterances, gaussianise: bool | None) -> Utterances:
    """Gaussianise if asked or, by default, if the takes are long enough.

    Within one short word, it would remove speaker information along with the channel.
    """
    seconds = np.median(np.diff(corpus.offsets)) / FRAMES_PER_SECOND
    if gaussianise is None and seconds < GAUSSIANISE_SECONDS:
        note = (
            f"Features are not Gaussianised, as most takes are under {GAUSSIANISE_SECONDS} s long."
        )
        return replace(corpus, notes=[*corpus.notes, note])
    if gaussianise is False:
        return replace(corpus, notes=[*corpus.notes, "Features are not Gaussianised."])
    from factorscope.corpora.speech.gaussianisation import gaussianised

    def warp(block: slice) -> list[Array]:
        return [gaussianised(corpus.take(row)) for row in range(block.start, block.stop)]

    blocks = thread_map(warp, spans(len(corpus), 64))
    return replace(
        corpus,
        frames=stack_takes([take for block in blocks for take in block])[0],
        front_end=corpus.front_end and replace(corpus.front_end, gaussianise=True),
        notes=[*corpus.notes, "Features are Gaussianised over a sliding window of 3 s."],
    )
