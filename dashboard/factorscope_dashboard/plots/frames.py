"""A plot at every stop of a slider. Python computes the frames; the browser only shows one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.markup import tag


@dataclass(frozen=True)
class Frames:
    """Draw the plot from `at` and `caption`, so that it agrees with the browser's frame.

    `columns` can move the elements whose dimensions are drawn as they are: points, curves, lines,
    spans, segments, labels, and rectangles whose dimensions are left, bottom, right and top.
    """

    setting: str  # the slider's name
    keys: Array  # (K,) its value at each frame, rising
    columns: Mapping[str, Mapping[str, Array]] = field(default_factory=dict)
    """An element's group -> one of its dimensions -> (K, rows) numbers."""
    captions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # name -> K texts or Markup
    blend: bool = False  # between two keys, mix their numbers in place of taking the nearer's
    log: bool = False  # nearness is measured between logarithms

    def _place(self, value: float) -> float:
        scale = np.log if self.log else np.asarray
        return float(np.interp(scale(value), scale(self.keys), np.arange(len(self.keys))))

    def nearest(self, value: float) -> int:
        return int(self._place(value) + 0.5)

    def at(self, value: float, group: str) -> dict[str, Array]:
        """The columns of a group's elements when the slider is at `value`."""
        position = self._place(value) if self.blend else self.nearest(value)
        first, weight = int(position), position % 1
        second = min(first + 1, len(self.keys) - 1)
        return {
            name: (1 - weight) * rows[first] + weight * rows[second] if weight else rows[first]
            for name, rows in self.columns[group].items()
        }

    def caption(self, value: float, name: str, element: str = "span", **attributes: str) -> Markup:
        """Text that follows the slider too."""
        return tag(element, self.captions[name][self.nearest(value)], data_live=name, **attributes)
