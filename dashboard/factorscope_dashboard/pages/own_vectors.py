"""A visitor's own vectors, for the page of either paper.

A page lists "vectors" in `other_uploads`, declares `vectors = vectors_menu()`, answers `joins` with
`completes`, and shows `vectors_card`. Its jobs call `read_vectors`, and name the upload in their
keys. They keep nothing on disk, which would outlive the deletion of the corpus or of the vectors.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from factorscope_dashboard.pages.upload_box import TERMS
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.recordings import forms_list
from factorscope_dashboard.serving.jobs import JOBS
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, Card, prose
from factorscope_dashboard.ui.settings import menu
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.vectors.vectors import Vectors
    from factorscope_dashboard.pages.corpus_page import CorpusPage

_FORMS = [
    ("A table", "a column id, then the numbers"),
    ("npz", "an array id, and a matrix with a row for each"),
    ("Kaldi", "an ark file, with or without its scp"),
]


def vectors_menu() -> Any:
    return menu(
        {"": ""}, "Your vectors", "An upload that joins the comparison as the system vectors."
    )


def read_vectors(upload: Upload) -> "Vectors":
    """Inside a job."""
    from factorscope.corpora.vector_sources import load_vectors

    vectors: Vectors | None = JOBS.workspace.get(("vectors", upload))
    if vectors is None:
        with upload.cache.lock("reading"), paths_hidden():  # a place in the queue for the cores
            vectors = replace(load_vectors(upload.path, confine=True), name=upload.label)
        vectors = JOBS.workspace.keep(("vectors", upload), vectors, vectors.values.nbytes)
    return vectors


def completes(upload: Upload, names: Sequence[str]) -> bool:
    """Whether these are the archives of a lone scp file."""
    present = [file.suffix.lower() for file in upload.files]
    return present == [".scp"] and all(PurePath(name).suffix.lower() == ".ark" for name in names)


def vectors_report(upload: Upload, ids: Sequence[str], kind: str) -> str:
    """Inside a job: what was read, once all of a corpus's `ids` are known to have a vector."""
    vectors = read_vectors(upload)
    count, size = vectors.of(ids, kind).shape
    found = f"All {count:,} {kind} have a vector of {size:,} numbers: they are the system vectors."
    return " ".join([found, *vectors.notes])


def vectors_card(page: "CorpusPage", report: Answer, reading: str) -> Card:
    """The place to drop vectors, with the answer of `vectors_report` on those that are chosen."""
    box = page.boxes["vectors"]
    dropper, *deleting = box.controls("Your own vectors")
    status = tag("p", report.value or "Reading the vectors…", role="status")
    if report.error:
        status = tag("p", report.error, class_="error", role="alert")
    return prose(
        "vectors-upload",
        status if box.upload else forms_list(_FORMS),
        title="Bring your own vectors",
        reading=f"{reading} {TERMS}",
        kind="figure",
        span=FULL,
        explains=report.error,
        controls=[dropper, *(["vectors"] if box.uploads else []), *deleting],
    )
