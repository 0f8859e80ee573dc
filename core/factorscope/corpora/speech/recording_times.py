"""Where in its file a manifest's take starts and ends."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.tables import Table
from factorscope.corpora.speech.audio import UnusableRecording, sound_info
from factorscope.corpora.speech.recording_list import MAX_TIME
from factorscope.corpora.speech_corpora import TIME_UNITS
from factorscope.errors import InputError

# How a column's name may end, as in start_ms.
_UNIT_WORDS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], "seconds"),
    **dict.fromkeys(["ms", "msec", "milliseconds"], "milliseconds"),
    **dict.fromkeys(["sample", "samples"], "samples"),
}
_SPEECHBRAIN = {"wav", "duration", "start", "stop"}  # its starts and stops count samples
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)")


def time_names(*stems: str) -> tuple[str, ...]:
    units = ("", *_UNIT_WORDS)
    return tuple(stem + word + unit for stem in stems for word in ("", "time") for unit in units)


class TakeTimes:
    """Reads the times of one manifest's rows."""

    def __init__(
        self, table: Table, places: Mapping[str, int], unit: str | None, notes: list[str]
    ) -> None:
        if unit not in (None, *TIME_UNITS):
            raise InputError(f"The time unit is one of {', '.join(TIME_UNITS)}, not {unit!r}.")
        roles = [role for role in ("start", "end") if role in places]
        if roles == ["start"] and "duration" in places:
            roles.append("duration")
        self.roles = roles  # that are read
        self._name, self._info = table.name, cache(sound_info)
        self._headers = {role: table.header[places[role]] for role in roles}
        # As in NeMo, an offset is 0 unless given, and a duration the rest of the file.
        self._are_optional = "duration" in roles and "offset" in name_key(self._headers["start"])
        if not unit and {*map(name_key, table.header)} >= _SPEECHBRAIN:
            unit = "samples"
        stated = {role: unit or _named_unit(name) for role, name in self._headers.items()}
        # A column that names no unit shares its neighbour's.
        shared = next(filter(None, stated.values()), None)
        self._units = {role: own or shared or "seconds" for role, own in stated.items()}
        self._is_assumed = not shared
        self._latest: dict[Path, tuple[float, int]] = {}  # each file's latest time, and its line
        if roles:
            units = " and ".join(dict.fromkeys(self._units.values()))
            notes.append(f"Takes were cut at {listed([*self._headers.values()])}, in {units}.")

    def of(self, line: int, row: Mapping[str, str], path: Path) -> tuple[float, float | None]:
        """In seconds. A row with no times is the whole file, and an end of -1 is the file's."""
        empty = [role for role in self._headers if not row[role]]
        if empty and len(empty) < len(self._headers) and not self._are_optional:
            raise UnusableRecording(f"has no {empty[0]} on line {line}")
        seconds = {
            role: self._seconds(line, role, row[role], path)
            for role in self._headers
            if row[role] and (role == "start" or row[role] not in ("-1", "-1.0"))
        }
        start, end = seconds.get("start", 0.0), seconds.get("end")
        if "duration" in seconds:
            end = start + seconds["duration"]
        if end is not None and end < start:
            raise InputError(f"The take on line {line} of {self._name} ends before it starts.")
        if self._is_assumed and seconds:
            self._latest[path] = max(self._latest.get(path, (0, 0)), (end or start, line))
        return start, end

    def require_within_files(self) -> None:
        """Milliseconds or samples that are taken for seconds lie far past the end of the file."""
        for path, (seconds, line) in self._latest.items():
            with suppress(UnusableRecording):
                length = self._info(path).seconds
                if length > 0 and seconds > 10 * length:
                    raise InputError(
                        f"Line {line} of {self._name} has a time of {seconds:,.10g} s, but "
                        f"{path.name} lasts {length:,.1f} s: mend it, or give --time-unit "
                        'milliseconds or samples. --start "" --end "" reads whole files.'
                    )

    def _seconds(self, line: int, role: str, cell: str, path: Path) -> float:
        unit, text, value = self._units[role], cell.replace(",", "."), math.nan
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, seconds = map(float, clock.groups("0"))
            value = 3600 * hours + 60 * minutes + seconds
        # A comma in a count of milliseconds or samples may mark thousands.
        elif unit == "seconds" or "," not in cell:
            with suppress(ValueError):
                value = float(text)
            if unit == "milliseconds":
                value /= 1000
            elif unit == "samples":
                value = value / self._info(path).rate if value.is_integer() else math.nan
        if not 0 <= value < MAX_TIME:
            raise InputError(
                f"Line {line} of {self._name} has the {role} {cell[:40]!r}, which is not a time "
                f'in a recording, in {unit}: mend it, give --time-unit, or --start "" --end "" to '
                "read whole files."
            )
        return value


def _named_unit(header: str) -> str | None:
    ending = re.search(
        f"(?:start|begin|set|end|stop|duration|time)({'|'.join(_UNIT_WORDS)})$", name_key(header)
    )
    return _UNIT_WORDS[ending[1]] if ending else None
