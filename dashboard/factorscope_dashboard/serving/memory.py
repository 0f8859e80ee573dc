"""What the server keeps in memory between requests, up to a bound."""

from collections.abc import Hashable
from operator import itemgetter
from threading import Lock
from typing import Any

from cachetools import LRUCache


class Memory:
    """The least recently used go first. The newest stays, whatever its size."""

    def __init__(self, max_bytes: int) -> None:
        self._items: LRUCache[Hashable, tuple[Any, float]] = LRUCache(max_bytes, itemgetter(1))
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._items.get(key, (None, 0))[0]

    def keep(self, key: Hashable, value: Any, size: int) -> Any:
        """As `dict.setdefault`: returns the value already under `key`, or else this one."""
        with self._lock:
            return self._items.setdefault(key, (value, min(size, self._items.maxsize)))[0]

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
