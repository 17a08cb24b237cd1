"""What a server's count of prompt tokens gives away: a prompt that it cut, or tools that it never showed.

Tokenizers, caches and the price of an image differ, so an odd count only raises a suspicion. A test
request then settles it: a server that reads everything counts more when it is sent more.
"""

import json
import re
from collections.abc import Awaitable, Callable
from uuid import uuid4

from cachetools import LRUCache

from mindseye.core.model import Message, Reply, Request
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage

Count = Callable[[Request], Awaitable[int | None]]
"""Sends a test request, and gives the tokens that the server says it read."""

TRIVIAL = Request(messages=(Message(parts=("Say OK.",)),), max_tokens=16)
# Tokenizers make at least a token of each of these: a few CJK characters, a few digits, or a word.
_PIECE = re.compile(r"[\u3040-\ud7a3]{1,3}|\d{1,3}[.,]?|[^\s\d\u3040-\ud7a3]{1,16}")
# A count is short when it is under this share of the pieces, and by this many.
_SHORT_SHARE, _SHORT_BY = 0.8, 300
# A lower count is a placeholder, or what was left after a cache.
_LEAST_COUNT = 16
_PADDING_WORDS = 64
# Two counts of a cut prompt may differ by a token or so.
_SAME = 3
# Fewer pieces of tools could hide in a chat template's own tokens.
_TELLING_TOOLS = 40


class Counts:
    def __init__(self) -> None:
        self._sees_tools = False
        self._cut_at: set[int] = set()
        self._longest_whole = 0
        self._read_whole: LRUCache[object, bool] = LRUCache(4096)
        self._turns: LRUCache[str, int] = LRUCache(4096)
        self._never_varies = False

    def is_odd(self, request: Request, usage: Usage) -> bool:
        """Whether the prompt may have been cut. It costs nothing."""
        read = usage.input_tokens or 0
        if read < _LEAST_COUNT:
            return False
        pieces, prefixes = _pieces_in(request), _prefixes_of(request)
        with_cached = read + (usage.cached_tokens or 0)
        # Ollama drops the first messages of a conversation, which then counts less than a turn before.
        has_shrunk = any(with_cached < self._turns.get(prefix, 0) for prefix in prefixes[:-1])
        self._turns[prefixes[-1]] = read
        if _is_short(with_cached, pieces) and (pieces > self._longest_whole or read in self._cut_at):
            return True
        is_odd = has_shrunk or _is_at_a_limit(read, pieces, len(request.images))
        return is_odd and not self._never_varies and _shape(request, read) not in self._read_whole

    async def was_cut(self, request: Request, usage: Usage, count: Count) -> bool:
        read, pieces = usage.input_tokens or 0, _pieces_in(request)
        if read in self._cut_at:
            return True
        if _shape(request, read) in self._read_whole:
            return False
        longer = await count(_padded(request, 1))
        if longer and longer > 2 * read:
            # A cache hid part of the first count, and the padding has spoilt that cache.
            read, longer = longer, await count(_padded(request, 2))
        is_cut = longer is not None and abs(longer - read) <= _SAME
        if is_cut and not _is_short(read, pieces) and await count(TRIVIAL) == read:
            self._never_varies, is_cut = True, False
        if is_cut:
            self._cut_at.add(read)
        elif longer is not None:
            self._longest_whole = max(self._longest_whole, pieces)
            self._read_whole[_shape(request, usage.input_tokens)] = True
        return is_cut

    async def ignores_tools(self, request: Request, reply: Reply, count: Count) -> bool:
        """A chat template that knows no tools leaves them out, and the server says nothing."""
        if self._sees_tools:
            return False
        pieces, usage = len(_PIECE.findall(json.dumps(request.tools))), reply.usage
        has_called = reply.tool_calls or "tool_call>" in reply.text
        if not has_called and pieces >= _TELLING_TOOLS and usage.input_tokens:
            read = await count(
                TRIVIAL.model_copy(update={"tools": request.tools, "thinking": request.thinking})
            )
            # A count with no template's tokens in it, or one that never varies, is made up.
            if read and _pieces_in(TRIVIAL) + _SAME < read < pieces / 2 and read != usage.input_tokens:
                return True
        self._sees_tools = True
        return False


def _pieces_in(request: Request) -> int:
    texts = (part for message in request.messages for part in message.parts if isinstance(part, str))
    return sum(len(_PIECE.findall(text)) for text in texts)


def _is_short(read: int, pieces: int) -> bool:
    return read < min(_SHORT_SHARE * pieces, pieces - _SHORT_BY)


def _is_at_a_limit(read: int, pieces: int, images: int) -> bool:
    """Ollama cuts to its context, one less, or half of it and 2 or 3 more."""
    steps = (1024, 1000) if images > 2 or pieces > read / 2 else (1024,)
    return any(read >= step - 1 and (read + 1) % step <= 4 for step in steps)


def _shape(request: Request, read: int | None) -> object:
    """Prompts that are alike in this are equally long, so one test serves for a whole set of them."""
    sizes = tuple(image.shown_size(request.image_size, enlarge=request.enlarge) for image in request.images)
    return read, _pieces_in(request), sizes


def _prefixes_of(request: Request) -> list[str]:
    """A name for the conversation up to each of its messages."""
    names = [digest_of([request.image_size, request.enlarge, request.thinking, bool(request.tools)])]
    for message in request.messages:
        names.append(digest_of([names[-1], message.fingerprint()]))
    return names[1:]


def _padded(request: Request, times: int) -> Request:
    """The words go first, where they are lost if anything is, and are new, so that no cache has them."""
    messages = list(request.messages)
    first = next((place for place, message in enumerate(messages) if message.role != "system"), 0)
    padding = uuid4().hex[:8] + " and" * (_PADDING_WORDS * times)
    messages[first] = messages[first].model_copy(update={"parts": (padding, *messages[first].parts)})
    return request.model_copy(update={"messages": tuple(messages), "max_tokens": TRIVIAL.max_tokens})
