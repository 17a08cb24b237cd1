"""A cache bounded in bytes."""

from operator import itemgetter
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")


class ByteCache(Generic[Value]):
    """Drops the least recently used entries first, and does not keep one that is larger than it."""

    def __init__(self, capacity: int) -> None:
        self._entries: LRUCache[str, tuple[Value, int]] = LRUCache(capacity, getsizeof=itemgetter(1))
        self.clear = self._entries.clear

    @property
    def bytes(self) -> float:
        return self._entries.currsize

    def get(self, key: str) -> Value | None:
        return self._entries.get(key, (None, 0))[0]

    def put(self, key: str, value: Value, size: int) -> None:
        if size <= self._entries.maxsize:
            self._entries[key] = (value, size)
