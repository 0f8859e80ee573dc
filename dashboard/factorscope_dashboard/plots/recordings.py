"""A speech corpus before any experiment: its first rows, and what was read of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.corpora.speech.front_end import FRAMES_PER_SECOND
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Cells, Notes, Plot, table
from factorscope_dashboard.plots.speaker_tables import GROUP_NAMES

if TYPE_CHECKING:
    from factorscope.corpora.speech.utterances import Utterances

SHOWN_COLUMNS = 12


def forms_list(forms: Sequence[tuple[str, str]]) -> Markup:
    """What may be uploaded: each form's name, and what it holds."""
    return tag(
        "ul", *(tag("li", tag("b", name), ": ", what) for name, what in forms), class_="forms"
    )


def preview_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], question: str = "", reading: str = ""
) -> Notes:
    """A file's first rows, under the `question` that the visitor must answer about them."""
    width = min(len(header), SHOWN_COLUMNS)
    cells = [[cell[:200] for cell in (*row, *[""] * width)[:width]] for row in rows]
    if len(header) > width:
        reading += f" The first {width} of {len(header):,} columns are shown."
    title = question or "The first rows"
    return Notes(title, reading, cells=Cells(header[:width], cells, "words preview"))


def import_report(takes: "Utterances", notes: Sequence[str]) -> Plot:
    minutes = np.diff(takes.offsets) / FRAMES_PER_SECOND / 60
    names = {**GROUP_NAMES, "all": "Gender not given"}
    parts = {
        f"{name}, {role}": (takes.groups == group) & (takes.background == (role == "background"))
        for group, name in names.items()
        for role in ("background", "evaluation")
    }
    rows = [
        [
            part,
            *(len(np.unique(labels[members])) for labels in (takes.speakers, takes.phrases)),
            int(members.sum()),
            round(float(minutes[members].sum()), 1),
        ]
        for part, members in parts.items()
        if members.any()
    ]
    facts = (tag("li", fact) for fact in (*notes, takes.credit) if fact)
    header = ["Part", "Speakers", "Phrases", "Takes", "Minutes"]
    return table(
        pd.DataFrame(rows, columns=header),
        "What was read",
        "Background speakers train the models; evaluation speakers enrol and are tested. Minutes "
        "count speech only.",
        source=takes.name,
        cells=Cells(header, rows, "beside"),
        html=tag("ul", *facts),
    )
