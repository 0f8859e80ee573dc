"""The files of the public corpora, from a mirror folder or by checksummed download."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

from factorscope.errors import InputError
from factorscope.runtime.cache import cache_folder
from factorscope.runtime.progress import report
from factorscope_data.public_corpora import PUBLIC_CORPORA

_CONNECTIONS = 8
_TIMEOUT_SECONDS = 20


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
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        fetched = pool.map(lambda path: store.fetch(path, downloader=downloader), registry)
        for done, _ in enumerate(fetched, 1):
            report(f"Fetching {name}", done, len(registry))
    except (requests.RequestException, ValueError) as error:
        if isinstance(error, requests.HTTPError):
            cause = "its server refused a file"
        elif isinstance(error, requests.RequestException):
            cause = "its server cannot be reached"
        else:
            cause = "a file arrived with the wrong checksum"
        raise InputError(
            f"{name} was not downloaded, as {cause}: try again, or run `factorscope fetch {name}` "
            "on a connected machine, copy its corpora folder here and name the copy in "
            "FACTORSCOPE_MIRROR."
        ) from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return folder
