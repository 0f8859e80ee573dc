"""Plots that follow a slider in the browser, with no server: on a page and in a report alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import CustomJS
from markupsafe import Markup, escape

from factorscope_dashboard.look import look
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.ui.compare import same

# What a slider runs when it moves. Its tag is its setting's name, and its format has its stops.
ON_MOVE = """
for (const model of cb_obj.document.all_models) {
  if (model.name == "follower") model.execute(model, {slider: cb_obj})
}
"""


class Follower:
    """One card's frames. Put `script` in the tags of the pane that holds its captions."""

    def __init__(self) -> None:
        code = look("follow.js")
        self.script = CustomJS(args={"sliders": []}, code=code, module=False, name="follower")
        # The slider may have moved on while the server drew, so each redraw runs it again.
        self.script.js_on_change("tags", CustomJS(code="cb_obj.execute(cb_obj, {})"))
        self._loaded: list[Any] = []
        self._redraws = 0

    def load(self, frames: Sequence[Frames], sources: dict[str, Any]) -> None:
        content = [[vars(one) for one in frames], sources]
        if frames and not same(content, self._loaded):
            self.script.args = {"sliders": [_for_browser(one, sources) for one in frames]}
        elif not frames and self.script.args["sliders"]:
            self.script.args = {"sliders": []}
        self._loaded = content
        if frames:
            self._redraws += 1
            self.script.tags = [self._redraws]

    def load_versions(
        self, data: Sequence[dict[Any, dict[str, Any]]], texts: Sequence[dict[str, Markup]]
    ) -> None:
        """A frame for each version of a card: its sources' data, and its texts by their names."""
        columns = []
        latest = {source: named for version in data for source, named in version.items()}
        for source, last in latest.items():
            for name in last:
                held = [version.get(source, {}).get(name) for version in data]
                if not all(one is None or same(one, last[name]) for one in held):
                    columns.append([source, name, held])
        captions = [[name, [str(one[name]) for one in texts]] for name in texts[0]]
        frames = ["version", list(range(len(data))), False, False, columns, captions]
        self.script.args = {"sliders": [frames]}


def _for_browser(frames: Frames, sources: dict[str, Any]) -> list[Any]:
    columns: list[Any] = [
        [sources[group], name, np.ravel(np.asarray(rows, _precision(rows)))]
        for group, named in frames.columns.items()
        for name, rows in named.items()
    ]
    captions = [[name, [str(escape(t)) for t in texts]] for name, texts in frames.captions.items()]
    keys = np.asarray(frames.keys, float).tolist()
    return [frames.setting, keys, frames.blend, frames.log, columns, captions]


def _precision(rows: Any) -> type:
    """A cursor keeps every digit; a cloud of points is sent at half the size."""
    return np.float32 if np.shape(rows)[1] > 100 else np.float64
