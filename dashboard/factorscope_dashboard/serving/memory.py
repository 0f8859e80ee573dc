"""What the server keeps in memory between requests, up to a bound."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Any


class Memory:
    """The least recently used go first. The newest stays, whatever its size."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._items: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if item := self._items.get(key):
                self._items.move_to_end(key)
            return item[0] if item else None

    def keep(self, key: Hashable, value: Any, size: int) -> Any:
        """Gives the value that is now kept, which is the earlier one if there was one."""
        with self._lock:
            kept = self._items.setdefault(key, (value, size))[0]
            excess = sum(size for _, size in self._items.values()) - self._max_bytes
            while excess > 0 and len(self._items) > 1:
                excess -= self._items.popitem(last=False)[1][1]
            return kept

    def forget(self, name: str) -> None:
        """Drop all whose key mentions `name`."""
        with self._lock:
            for key in [key for key in self._items if name in repr(key)]:
                del self._items[key]


def bytes_in(value: Any, seen: set[int] | None = None) -> int:
    """Roughly what keeping a tree of arrays, texts, containers and dataclasses costs."""
    seen = set() if seen is None else seen
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, str | bytes):
        return 50 + len(value)
    if hasattr(value, "nbytes"):
        return 100 + int(value.nbytes)
    parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    items = value if isinstance(value, list | tuple) else list(parts.values())
    return 50 + sum(bytes_in(item, seen) for item in items)
