"""Run every benchmark, or the named ones. Tables go to standard output and benchmarks/results/.

With --quick: the main cases of the comparisons with peers, in under ten minutes.
"""

import os
import platform
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from benchmarks.measure import CORES, bob_python, peer_program

FOLDER = Path(__file__).parent
QUICK_NAMES = ["lda", "factors", "theme_pipeline", "det", "dashboard"]


def _missing_peers() -> list[str]:
    found = {
        "tomotopy": find_spec("tomotopy"),
        "llreval": find_spec("llreval"),
        "MALLET": peer_program("mallet"),
        "Kaldi": peer_program("ivector-extract"),
        "bob.learn.em": bob_python(),
        "Chromium": which("chromium") or which("chromium-browser"),
    }
    return [peer for peer, place in found.items() if not place]


def main() -> None:
    runnable = [
        p.stem for p in sorted(FOLDER.glob("[a-z]*.py")) if "\ndef run(" in p.read_text("utf-8")
    ]
    names = [argument for argument in sys.argv[1:] if argument != "--quick"]
    if "--quick" in sys.argv:
        os.environ["FACTORSCOPE_BENCH_QUICK"] = "1"
        names = names or QUICK_NAMES
    if unknown := set(names) - set(runnable):
        sys.exit(f"No benchmark is named {', '.join(unknown)}: use {', '.join(runnable)}.")
    print(f"{platform.platform()}, {CORES} cores, Python {platform.python_version()}")
    print(f"Missing peers: {', '.join(_missing_peers()) or 'none'}\n", flush=True)
    (FOLDER / "results").mkdir(exist_ok=True)
    failed = []
    for name in names or runnable:
        # A process each, so that one's memory and threads do not colour the next.
        done = subprocess.run(
            [sys.executable, "-m", f"benchmarks.{name}"], stdout=subprocess.PIPE, text=True
        )
        print(f"## {name}\n\n{done.stdout}", flush=True)
        if done.returncode:
            failed.append(name)
        else:
            (FOLDER / "results" / f"{name}.md").write_text(done.stdout, "utf-8")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
