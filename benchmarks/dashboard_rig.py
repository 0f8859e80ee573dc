"""What the dashboard's benchmarks share: servers on loopback, Chromium, and clocks in the page.

Run as a module, it is the server: `factorscope serve` with a log of its work, or the minimal app.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# Both apps are timed alike: from the input, or the navigation, to the end of Bokeh's last paint.
_CLOCKS = """
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
const views = () => [...window.Bokeh?.index?.all_views() ?? []]
const models = () => [...window.Bokeh?.documents?.[0]?.all_models ?? []]
window.frame = () => models().find((model) => model.data?.request)?.data
window.state = () => frame()?.state.data.status.state
window.column = (group, name) => views().find(({model}) => model.data_source?.name == group)
  ?.model.data_source.data[name] ?? []
window.figures = () => views().filter((view) => view.repainted && view.el.offsetParent)
window.firstPlot = new Promise(async (resolve) => {
  while (!figures().some((view) => view.has_finished())) await sleep(10)
  resolve(performance.now())
})
window.timed = async (move) => {
  let painted = 0
  const note = () => (painted = performance.now()), shown = figures()
  shown.forEach((view) => view.repainted.connect(note))
  const start = performance.now()
  move()
  while (!painted) {
    if (performance.now() - start > 120000) throw new Error("Nothing was painted")
    await sleep(1)
  }
  await sleep(100)  // for the other figures
  shown.forEach((view) => view.repainted.disconnect(note))
  const taken = painted - start
  await sleep(500)  // for the page to come to rest
  return taken
}
window.step = (name, key) => {
  const slider = views().find(({model}) => model.tags?.[0] == name).el.shadowRoot
  const press = new KeyboardEvent("keydown", {key})
  return timed(() => slider.querySelector(".noUi-handle").dispatchEvent(press))
}
window.set = (settings) => (frame().request = {id: `${Math.random()}`, do: "set", settings}).id
"""


@dataclass
class Server:
    url: str
    process: psutil.Process
    log: Path

    def logged(self, kind: str) -> list[str]:
        """The keys of the jobs that were "asked" for, or of the stages that were "stored"."""
        lines = self.log.read_text("utf-8").splitlines()
        return [line.split(" ", 1)[1] for line in lines if line.startswith(f"{kind} ")]

    def errors(self) -> int:
        return self.log.read_text("utf-8").count("Traceback")


@contextmanager
def serving(app: str, env: dict[str, str]) -> Iterator[Server]:
    """A new process of the "dashboard" or the "minimal" app."""
    log = Path(env["FACTORSCOPE_CACHE"], f"{app}.log")
    command = [sys.executable, "-m", "benchmarks.dashboard_rig", app]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as child,
    ):
        try:
            assert child.stdout
            url = next(word for word in child.stdout.readline().split() if "://" in word)
            yield Server(url, psutil.Process(child.pid), log)
        finally:
            child.kill()


@contextmanager
def chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def opened(browser: Any, url: str) -> Iterator[Any]:
    """A tab with nothing in the browser's cache."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(600_000)
        context.add_init_script(_CLOCKS)
        page = context.new_page()
        page.goto(url, wait_until="commit")
        yield page


def seconds_until(page: Any, condition: str = "state() == 'done'") -> float:
    """Since the navigation began."""
    found = page.wait_for_function(f"({condition}) && performance.now()", polling=50)
    return float(found.json_value()) / 1000


def moves_ms(page: Any, slider: str, moves: int, keys: str = "ArrowRight ArrowLeft") -> list[float]:
    """To and fro, after two moves that are not counted."""
    pressed = keys.split() * (moves // 2 + 1)
    return [page.evaluate(f"step('{slider}', '{key}')") for key in pressed][2:]


def _serve_minimal() -> None:
    import numpy as np
    import panel as pn
    from bokeh.models import ColumnDataSource
    from bokeh.plotting import figure

    def points(seed: int) -> dict[str, Any]:
        return dict(zip("xy", np.random.default_rng(seed).normal(size=(2, 1500)), strict=True))

    def app() -> Any:
        source, plot = ColumnDataSource(points(0)), figure(width=600, height=300)
        dots = plot.scatter("x", "y", source=source)
        slider = pn.widgets.IntSlider(end=1000, tags=["served"])
        slider.param.watch(lambda event: source.update(data=points(event.new)), "value")
        linked = pn.widgets.IntSlider(start=4, end=40, value=4, tags=["linked"])
        linked.jslink(dots.glyph, value="size")
        return pn.Column(slider, linked, plot)

    server = pn.io.server.get_server(app, port=0, address="127.0.0.1")
    server.start()
    print(f"http://localhost:{server.port}/", flush=True)
    server.io_loop.start()


def _serve_dashboard() -> None:
    from factorscope.runtime.cache import StageCache
    from factorscope_dashboard.serving.jobs import Jobs
    from factorscope_dashboard.serving.server import run

    def log(owner: type, method: str, kind: str) -> None:
        real = getattr(owner, method)

        def logged(self: Any, key: Any, *rest: Any, **named: Any) -> Any:
            sys.stderr.write(f"{kind} {key}\n")
            return real(self, key, *rest, **named)

        setattr(owner, method, logged)

    log(StageCache, "put", "stored")
    log(Jobs, "watch", "asked")
    run(0, browser=False, share=False)


if __name__ == "__main__":
    {"minimal": _serve_minimal, "dashboard": _serve_dashboard}[sys.argv[1]]()
