"""The files of the public corpora, from a mirror folder or by checksummed download."""

import os
import shutil
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from threading import Event

from factorscope.errors import InputError
from factorscope.runtime.cache import cache_folder
from factorscope.runtime.progress import report
from factorscope_data.public_corpora import PUBLIC_CORPORA

_CONNECTIONS = 8
_TIMEOUT_SECONDS = 20
_ATTEMPTS = 4  # for each file
_FIRST_PAUSE_SECONDS = 0.5  # doubles with each attempt
_MAX_PAUSE_SECONDS = 120  # that a server may ask for


def downloads_folder() -> Path:
    """Laid out as a mirror is, so a copy of it serves as one."""
    return cache_folder() / "corpora"


def downloads_size() -> int:
    return sum(path.stat().st_size for path in downloads_folder().rglob("*") if path.is_file())


def clear_downloads() -> None:
    """Delete our downloads, and nothing else that the folder may hold."""
    for name in PUBLIC_CORPORA:
        if (downloads_folder() / name).is_dir():
            shutil.rmtree(downloads_folder() / name)


def checksums(name: str) -> dict[str, str]:
    """The SHA-256 of each of a corpus's files, by its path in the source repository."""
    listing = (files("factorscope_data") / "checksums" / f"{name}.txt").read_text("utf-8")
    return dict(line.split() for line in listing.splitlines())


def is_local(name: str) -> bool:
    """Whether a public corpus opens without a download."""
    if mirror := os.environ.get("FACTORSCOPE_MIRROR"):
        return (Path(mirror) / name).is_dir()
    return all((downloads_folder() / name / path).is_file() for path in checksums(name))


def corpus_files(name: str) -> Path:
    """The folder of a public corpus. With a mirror set, the network is never used."""
    if name not in PUBLIC_CORPORA:
        raise InputError(f"No public corpus is named {name!r}: use {', '.join(PUBLIC_CORPORA)}.")
    mirror = os.environ.get("FACTORSCOPE_MIRROR")
    if not mirror:
        return _download(name)
    if not is_local(name):
        raise InputError(
            f"The mirror {mirror} has no folder {name}: copy it there, or unset "
            "FACTORSCOPE_MIRROR to download it."
        )
    return Path(mirror) / name


def _download(name: str) -> Path:
    """Fetch what is missing or damaged. pooch moves a file in only once its checksum is right."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    folder = downloads_folder() / name
    registry = checksums(name)
    for path in registry:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    store = pooch.Pooch(folder, PUBLIC_CORPORA[name].address, registry)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16)
    pool, stop = ThreadPoolExecutor(_CONNECTIONS), Event()

    def fetch(path: str) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                store.fetch(path, downloader=downloader)
                return
            except (requests.RequestException, ValueError) as error:
                cause, pause = _diagnosed(error, _FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
                if pause is None or attempt == _ATTEMPTS or stop.wait(pause):
                    raise InputError(
                        f"{name} was not downloaded, as {cause}: try again, or run `factorscope "
                        f"fetch {name}` on a connected machine, copy its corpora folder here and "
                        "name the copy in FACTORSCOPE_MIRROR."
                    ) from error

    try:
        pending = {pool.submit(fetch, path) for path in registry}
        while pending:
            done, pending = wait(pending, 0.5, FIRST_EXCEPTION)
            for future in done:
                future.result()
            report(f"Fetching {name}", len(registry) - len(pending), len(registry))
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
    return folder


def _diagnosed(error: Exception, pause: float) -> tuple[str, float | None]:
    """What went wrong, and the seconds to wait before another attempt, if one is worth making."""
    import requests
    from urllib3 import Retry, exceptions

    if not isinstance(error, requests.RequestException):
        return "a file arrived cut short or changed, with the wrong checksum", pause
    if error.response is None:
        reason = error.args[0] if error.args else None
        if isinstance(reason, exceptions.ProtocolError | exceptions.SSLError):
            return "the connection broke off before a file was whole", pause
        if isinstance(reason, exceptions.ReadTimeoutError):
            return "its server stopped answering", pause
        return "its server cannot be reached", pause
    status = error.response.status_code
    with suppress(KeyError, exceptions.InvalidHeader):
        asked = Retry().parse_retry_after(error.response.headers["Retry-After"])
        cause = f"its server asks for a wait of {asked:,.0f} s or more"
        return cause, max(asked, pause) if asked <= _MAX_PAUSE_SECONDS else None
    if status in (408, 429) or status >= 500:
        return f"its server is busy or failing (HTTP {status})", pause
    return f"its server refused a file (HTTP {status})", None
