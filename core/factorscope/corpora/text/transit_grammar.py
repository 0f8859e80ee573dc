"""The notation of the transit material, and its expansion into text.

`@name` starts a rule, with one option a line; an indented line continues the one above. Under
`@name list`, commas separate the options, and the earlier ones are drawn more often. In an option,
`(a|b)` is a choice, `{name}` draws from a rule, and `{=name}` keeps its draw for the whole call.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

Draw = Callable[[], float]  # uniform on [0, 1)

_SYMBOL = re.compile(r"(\{=?[\w.]+\}|[(|)])")


@dataclass(frozen=True)
class Reference:
    rule: str
    kept: bool


@dataclass(frozen=True)
class Choice:
    options: list["Phrase"]
    ranked: bool = False


Phrase = list[str | Reference | Choice]


@cache
def rules() -> dict[str, Choice]:
    found = {}
    for file in (files("factorscope_data") / "transit").iterdir():
        for block in file.read_text("utf-8").split("\n@")[1:]:
            title, body = block.split("\n", 1)
            name, _, ranked = title.partition(" ")
            body = body.replace("|\n  ", "|").replace("\n  ", " ").strip()
            options = re.split(r",\s+" if ranked else "\n", body)
            phrases = [_parse(iter(_SYMBOL.split(option))).options[0] for option in options]
            found[name] = Choice(phrases, bool(ranked))
    return found


def _parse(symbols: Iterator[str]) -> Choice:
    """The options up to the closing bracket."""
    options: list[Phrase] = [[]]
    for symbol in symbols:
        if symbol == ")":
            break
        if symbol == "|":
            options.append([])
        elif symbol == "(":
            options[-1].append(_parse(symbols))
        elif symbol.startswith("{"):
            options[-1].append(Reference(symbol.strip("{=}"), "=" in symbol))
        elif symbol:
            options[-1].append(symbol)
    return Choice(options)


@dataclass
class Script:
    """The wording of one call."""

    draw: Draw
    kept: dict[str, str] = field(default_factory=dict)

    def say(self, rule: str) -> str:
        return self._choose(rules()[rule])

    def say_several(self, rule: str, count: int) -> list[str]:
        """Distinct options of a rule, in the rule's order."""
        options = rules()[rule].options
        chosen = sorted(range(len(options)), key=lambda _: self.draw())[:count]
        return [self._expand(options[index]) for index in sorted(chosen)]

    def _choose(self, choice: Choice) -> str:
        position = self.draw()
        if choice.ranked:
            position *= position
        return self._expand(choice.options[int(position * len(choice.options))])

    def _expand(self, phrase: Phrase) -> str:
        text = ""
        for part in phrase:
            if isinstance(part, str):
                text += part
            elif isinstance(part, Choice):
                text += self._choose(part)
            elif not part.kept:
                text += self.say(part.rule)
            else:
                if part.rule not in self.kept:
                    self.kept[part.rule] = self.say(part.rule)
                text += self.kept[part.rule]
        return text
