"""An audio file's samples, block by block, from FFmpeg through PyAV."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from factorscope.arrays import Array

MIN_RATE = 8000

# FFmpeg's format by suffix. Telephone audio with no header is 8 kHz mono by convention.
HEADERLESS = {
    **dict.fromkeys([".ul", ".ulaw", ".mulaw"], "mulaw"),
    **dict.fromkeys([".al", ".alaw"], "alaw"),
    ".gsm": "gsm",
}
# Only formats that hold their own audio. A playlist would have FFmpeg open whatever it names.
_FORMATS = "wav,w64,flac,ogg,mp3,nistsphere,au,aiff,caf,mov,aac,matroska,amr,asf,ircam,voc"
_SIZE_FIELDS = {b"RIFF": "<4xI", b"RIFX": ">4xI", b"riff": "<16xQ", b"RF64": "<20xQ"}  # WAV's kinds
_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_DAMAGED = "is damaged, or in a format that is not supported"
_CUT_SHORT = "is cut short"


class UnusableRecording(Exception):
    """The message completes a sentence that starts with the recording's name: "is silent"."""


class _File(io.FileIO):
    def seek(self, offset: int, whence: int = 0, /) -> int:
        """A damaged header may point anywhere. PyAV would print an exception, and carry on."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


@contextmanager
def decoding(path: Path) -> Iterator["Decoder"]:
    import av

    # FFmpeg gets an open file and no protocol, so it can reach no other file or address.
    options = {"protocol_whitelist": "none", "format_whitelist": _FORMATS}
    options["max_probe_packets"] = "0"  # or it searches PCM for other codecs, at ten times the cost
    if headerless := HEADERLESS.get(path.suffix.lower()):
        options |= {"format_whitelist": headerless, "sample_rate": "8000"}
    with ExitStack() as stack:
        try:
            if not path.is_file():
                raise UnusableRecording("is missing")
            file, size = stack.enter_context(_File(path)), path.stat().st_size
            head = file.read(8192)
        except OSError as error:
            raise UnusableRecording(f"cannot be read ({error.strerror})") from error
        if head.startswith(b"NIST") and b"embedded-shorten" in head:
            raise UnusableRecording("is SPHERE compressed with Shorten: convert it with sph2pipe")
        if _lacks_bytes(file, head, size):
            raise UnusableRecording(_CUT_SHORT)
        if stale := _runs_past_its_length(file, head, size):
            options["ignore_length"] = "1"
        # PyAV 18 fails on a tag that is not UTF-8 unless told otherwise. 19 has no such option.
        tags: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
        try:
            file.seek(0)
            container = av.open(file, "r", headerless, container_options=options, **tags)
        except (av.FFmpegError, OSError) as error:
            raise UnusableRecording(_DAMAGED) from error
        is_rifx = head.startswith(b"RIFX")
        yield Decoder(stack.enter_context(container), size, is_rifx=is_rifx, stale=stale)


def _lacks_bytes(file: BinaryIO, head: bytes, size: int) -> bool:
    """Whether a WAV, CAF or Ogg file was truncated. FFmpeg takes their length from what is left."""
    if head.startswith(b"OggS"):
        file.seek(max(size - 2**16, 0))
        # After its mark, a page has 22 bytes, a count of segments, their sizes and the segments.
        page = re.split(b"OggS(?=\0)", file.read())[-1]
        return len(page) < 23 or len(page) < 23 + page[22] + sum(page[23 : 23 + page[22]])
    declared = 0
    if field := _SIZE_FIELDS.get(head[:4]):
        (declared,) = struct.unpack_from(field, head.ljust(32))
    elif head.startswith(b"caff") and (at := head.find(b"data\0")) > 0:
        declared = at + int.from_bytes(head[at + 4 : at + 12], "big")
    # Programs that write to a pipe cannot know the size, and declare a huge one. Others count the
    # header twice.
    return size + 64 < declared < 0x7F000000


def _runs_past_its_length(file: BinaryIO, head: bytes, size: int) -> bool:
    """Whether a WAV file's audio goes on after its stated end, as when a recorder was stopped."""
    if head[:4] not in (b"RIFF", b"RIFX"):
        return False
    field, at, name = _SIZE_FIELDS[head[:4]], 12, b""
    while name != b"data":
        file.seek(at)
        if len(chunk := file.read(8)) < 8 or not _CHUNK_NAME.match(chunk):
            return False
        name = chunk[:4]
        (length,) = struct.unpack(field, chunk)
        at += 8 + length + length % 2
    if size - at <= 64:
        return False
    file.seek(at - length % 2)  # some writers leave out the byte that pads an odd length
    rest = file.read(2**16)
    for after in (rest, rest[1:]):
        is_chunk = _CHUNK_NAME.match(after) and struct.unpack_from(field, after)[0] <= size - at
        if is_chunk or after.startswith((b"ID3", b"TAG", b"APETAGEX", b"RIFF")):
            return False
    return any(rest) or size - at > len(rest)  # a few zeros are padding


class Decoder:
    """The first audio track of an open file."""

    def __init__(self, container: Any, size: int, *, is_rifx: bool, stale: bool) -> None:
        """A `stale` header states too short a length."""
        import av

        self._stale = stale
        self.tracks = len(container.streams.audio)
        if not self.tracks:
            raise UnusableRecording("holds no audio")
        self._container, self._size, self._stream = container, size, container.streams.audio[0]
        codec = self._stream.codec_context
        # Writers of G.726 disagree on the order of its bits, and the wrong one decodes to noise.
        if codec is None or not codec.channels or not codec.sample_rate or "g726" in codec.name:
            raise UnusableRecording(_DAMAGED)
        if (container.format.name, codec.name) == ("aiff", "gsm"):  # FFmpeg miscounts its length
            raise UnusableRecording(_DAMAGED)
        if is_rifx and codec.name.endswith("le"):  # FFmpeg overlooks that it is big-endian
            swapped: Any = av.CodecContext.create(codec.name.removesuffix("le") + "be", "r")
            swapped.sample_rate, swapped.layout = codec.sample_rate, codec.layout
            codec = swapped
        self._codec = codec
        codec.options = {"err_detect": "crccheck+explode"} if codec.name == "flac" else {}
        codec.thread_count = 1  # files are decoded side by side
        self.channels: int = codec.channels
        self.rate: int = codec.sample_rate
        self.recorded_rate = self.rate
        if codec.name == "opus" and codec.extradata:  # decodes to 48 kHz, whatever band it holds
            self.recorded_rate = min(int.from_bytes(codec.extradata[12:16], "little"), self.rate)
            self.recorded_rate = self.recorded_rate or self.rate
        if self.recorded_rate < MIN_RATE:
            raise UnusableRecording(f"is sampled below {MIN_RATE:,} Hz")
        self._is_exact = (
            codec.name.startswith(("pcm_", "flac"))
            and self._stream.time_base * self.rate == 1
            and not self._stream.start_time
        )
        self.position = 0  # samples up to the end of the last block
        self._clock = 0.0  # the same in seconds by the file's timestamps, which may have gaps
        self._frames = self._decoded()
        self._sought = self._failed = False

    def rough_seconds(self) -> float:
        """The length without decoding. It may use up the file."""
        import av

        if not self._stale and (stated := self._stated_seconds()):
            return stated
        try:
            ticks = sum(packet.duration or 0 for packet in self._container.demux(self._stream))
        except (av.FFmpegError, OSError) as error:
            raise UnusableRecording(_DAMAGED) from error
        return float(ticks * self._stream.time_base)

    def skip_towards(self, sample: int) -> None:
        """Seek to a sample, or a little before it, if the format can say where it landed."""
        if self._is_exact and self.position + self.rate < sample < (self._stream.duration or 0):
            self._frames, self._sought = self._decoded(sample), True

    def next_block(self) -> Array | None:
        """(samples, channels) float32 with full scale at 1, or None at the end."""
        import av

        try:
            frame = next(self._frames, None)
        except (av.FFmpegError, OSError):
            frame, self._failed = None, True
        if frame is None:
            return None
        if self._sought:
            self.position, self._sought = frame.pts, False
        has_gap = self._codec.name == "flac" and self._is_exact and frame.pts != self.position
        if has_gap or (frame.sample_rate, frame.layout.nb_channels) != (self.rate, self.channels):
            self._frames, self._failed = iter(()), True
            return None
        self.position += frame.samples
        self._clock = float((frame.pts or 0) * self._stream.time_base) + frame.samples / self.rate
        values = frame.to_ndarray()
        block = values.T if frame.format.is_planar else values.reshape(-1, self.channels)
        if block.dtype.kind == "f":
            return np.asarray(block, np.float32)
        scaled = block.astype(np.float32) / np.float32(2 ** (8 * block.itemsize - 1))
        return np.asarray(scaled - 1 if block.dtype.kind == "u" else scaled)

    def require_whole(self) -> None:
        """After the last block: refuse a file that broke off, or is shorter than it states."""
        if self._failed:
            raise UnusableRecording("is damaged, or changes its format midway")
        stated, kind = self._stated_seconds(), self._container.format.name
        if kind in ("mp3", "aac", "amr"):
            # With no count in the header, the length is a guess: the size over one bit rate.
            trust_stated = stated * (self._codec.bit_rate or 0) / 8 > 1.02 * self._size
        elif kind == "nistsphere":  # some older stereo corpora count the samples of both channels
            trust_stated = self._stream.duration != self.position * self.channels
        else:
            trust_stated = kind not in ("wav", "w64", "caf", "ogg", "asf")
        padding = 0.01 if self._is_exact else 0.3  # seconds that an encoder adds and hides
        if trust_stated and max(self.position / self.rate, self._clock) < stated - padding:
            raise UnusableRecording(_CUT_SHORT)

    def _stated_seconds(self) -> float:
        """0 if the header does not say."""
        if self._stream.duration:
            return float(self._stream.duration * self._stream.time_base)
        alone = len(self._container.streams) == 1
        return float(self._container.duration or 0) / 1e6 if alone else 0.0

    def _decoded(self, start: int = 0) -> Iterator[Any]:
        import av

        if start:
            self._container.seek(start, stream=self._stream)
        fault = None
        for packet in self._container.demux(self._stream):
            try:
                frames = self._codec.decode(packet)
            except av.InvalidDataError as error:
                fault = error
                continue
            # What does not decode may be a tag, at the end of any file or anywhere in an MP3.
            if frames and fault and self._container.format.name != "mp3":
                raise fault
            yield from frames
