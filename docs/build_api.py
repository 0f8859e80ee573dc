"""Write docs/api.md from the docstrings of the public names: `python docs/build_api.py`."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
PACKAGES = ("factorscope", "factorscope_dashboard.plots", "factorscope_dashboard")
HEAD = """\
# API reference

`python docs/build_api.py` makes this page from the docstrings. [Python](python.md) is the guide,
and the [glossary](glossary.md) has the terms."""
PLAIN_DEFAULTS = (type(None), bool, int, float, str, tuple)


def signature(name: str, value: Any) -> str:
    """Without annotations, which the docstrings say better."""
    parts = []
    for parameter in inspect.signature(value).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in parts):
            parts.append("*")
        text = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
        if (default := parameter.default) is not parameter.empty:
            text += f"={default!r}" if isinstance(default, PLAIN_DEFAULTS) else "=…"
        parts.append(text)
    return f"`{name}({', '.join(part for part in parts if part != 'self')})`"


def one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def markdown(docstring: str) -> Iterator[str]:
    """The paragraphs of a numpydoc docstring."""
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.M)
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title == "Notes":
            yield body.strip()
        else:
            rows = [f"| {title} | Type | Meaning |", "|---|---|---|"]
            for head, meaning in re.findall(r"^(\S.*)((?:\n +.*)*)", body, flags=re.M):
                name, _, kind = head.partition(" : ")
                name, kind = ("", name) if title == "Returns" and not kind else (f"`{name}`", kind)
                rows.append(f"| {name} | {one_line(kind)} | {one_line(meaning)} |")
            yield "\n".join(rows)


def members(cls: type) -> Iterator[tuple[str, Any]]:
    """Its own public methods and properties that have a docstring."""
    for name, member in vars(cls).items():
        if isinstance(member, staticmethod | classmethod):
            member = getattr(cls, name)
        is_code = inspect.isfunction(member) or inspect.ismethod(member)
        if (
            (is_code or isinstance(member, property))
            and not name.startswith("_")
            and member.__doc__
        ):
            yield name, member


def entry(name: str, value: Any, *, whole: bool) -> Iterator[str]:
    yield f"### {name}"
    is_error = isinstance(value, type) and issubclass(value, Exception)
    if not (is_error or hasattr(value, "load")):  # users make neither an error nor a model
        yield signature(name, value)
    yield from markdown(docstring_of(value))
    for member_name, member in members(value) if whole and isinstance(value, type) else ():
        title = (
            f"`{member_name}`" if isinstance(member, property) else signature(member_name, member)
        )
        first, *rest = markdown(docstring_of(member))
        yield from [f"**{title}**: {first}", *rest]


def docstring_of(value: Any) -> str:
    """param appends a list of all Parameters, in terminal colours, to a page's docstring."""
    text = inspect.cleandoc(value.__doc__ or "").split("\x1b")[0]
    return re.sub(r"\Aparams\(.*\)\n", "", text)


def page() -> str:
    parts = [HEAD]
    for package in map(import_module, PACKAGES):
        names = sorted(package.__all__, key=str.lower)
        parts += [f"## {package.__name__}", " · ".join(f"[{n}](#{n.lower()})" for n in names)]
        for name in names:  # a page's methods are for the dashboard, not for its users
            parts += entry(name, getattr(package, name), whole=package.__name__ != PACKAGES[-1])
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
