"""Plots that follow a scrub slider. The core computes every frame; the browser only shows one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import Columns

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Film:
    control: str  # the slider's name
    value: float  # where it stands
    keys: Array  # (K,) its value at each frame, rising
    frames: Mapping[str, Mapping[str, Array]]  # source -> column -> (K, rows)
    captions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # name -> K texts
    blend: bool = False  # between two keys, mix their frames in place of taking the nearer

    @property
    def _place(self) -> float:
        return float(np.interp(self.value, self.keys, np.arange(len(self.keys))))

    @property
    def nearest(self) -> int:
        return int(self._place + 0.5)

    def data(self, **still: Columns) -> dict[str, Columns]:
        """A plot's sources. `still` holds the sources and columns that never move."""
        before, part = divmod(self._place if self.blend else self.nearest, 1)
        now, then = int(before), min(int(before) + 1, len(self.keys) - 1)
        data: dict[str, Columns] = dict(still)
        for source, columns in self.frames.items():
            frame = {n: (1 - part) * rows[now] + part * rows[then] for n, rows in columns.items()}
            data[source] = {**still.get(source, {}), **frame}
        for source, columns in self.frames.items():
            data[f"film_{source}"] = {n: r.astype(np.float32).ravel() for n, r in columns.items()}
        return {**data, "film": {"key": self.keys, **self.captions}}

    def caption(self, name: str, element: str = "span") -> Markup:
        """Text that follows the slider too."""
        return tag(element, self.captions[name][self.nearest], data_live=name)

    @property
    def follow(self) -> str:
        return f"const [control, blend] = {json.dumps([self.control, self.blend])}\n{_SCRIPT}"
