"""What the names in the speaker figures mean."""

from collections.abc import Iterable

from markupsafe import Markup

from factorscope.experiments.speakers.settings import EVERY_SYSTEM, SYSTEMS
from factorscope_dashboard.plots.colours import distinct_colours
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Cells, Notes

_MEASURES = [
    ("Trial", "One take, and the claim that it is by an enrolled speaker of the same phrase"),
    ("Miss", "A true speaker is rejected"),
    ("False alarm", "An impostor is accepted"),
    ("EER", "The rate at which the two errors are equal, on the curve's convex hull"),
    ("det08", "The least cost if 1 claim in 100 is true, and a miss costs 10 false alarms"),
    ("det10", "The least cost if 1 claim in 1,000 is true, and both errors cost the same"),
]


def system_name(system: str, label: object = None, among: Iterable[str] = ()) -> Markup:
    """With its colour `among` the others, and its description on hover."""
    dash = tag("i", style=f"color:{distinct_colours(among or [system])[system]}")
    return tag("span", dash, label or system, class_="system", title=EVERY_SYSTEM.get(system))


def systems_key(systems: Iterable[str] = SYSTEMS) -> Notes:
    rows = [(system_name(system), EVERY_SYSTEM[system]) for system in systems]
    about = "After Miguel et al. 2014, who report gmm, mfa, tmfa and tmfa-star."
    return Notes("The systems", about, cells=Cells([], rows, "words key"))


def measures_key() -> Notes:
    about = "The costs are NIST's of 2008 and 2010, scaled so that rejecting everyone costs 1."
    return Notes("The measures", about, cells=Cells([], _MEASURES, "words key"))
