"""A report is passed on, so it must not tell where on its author's machine the files lie."""

import re

_FOLDERS = re.compile(
    r"""
    (?<![^\s('"\[=])              # at the start of a word:
    (?:[A-Za-z]:|~\w*|file:)?[/\\]+  # the root, of any system;
    (?:                           # then folders, whose names may hold spaces,
        (?!\s)(?:(?!\.\w{2,4}[\s,;)'"]|['"],)[^/\\;\n])*  # but pass no suffix or closing quote
        (?<![\s('"])[/\\]+
    )+
    """,
    re.VERBOSE,
)


def without_folders(text: str) -> str:
    """Each absolute path in a note or an id, cut down to its file's name."""
    return _FOLDERS.sub("…/", text)
