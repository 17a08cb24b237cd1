"""Guessing a reply's next tokens from its prompt, which an answer often quotes.

A step waits for the weights to come from memory, so a few more tokens in it cost little. A guess is kept
only where the model then writes that very token, so the reply is the same.
"""

from collections.abc import Sequence

from mindseye.models.local.prompt import Piece

LONGEST_MATCH, LONGEST_GUESS = 6, 10
# Later on, a single token that is also in the prompt is seldom the start of a quotation.
OPENING = 3


class Guesser:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._prompt = _searchable([token for one in pieces if not one.image for token in one.token_ids])

    def after(self, written: Sequence[int], most: int) -> list[int]:
        """What follows the end of `written` in the prompt. A longer match is trusted further."""
        shortest = 1 if len(written) <= OPENING else 2
        for length in range(min(LONGEST_MATCH, len(written)), shortest - 1, -1) if most > 0 else ():
            if (found := self._prompt.find(_searchable(written[-length:]))) >= 0:
                following = self._prompt[found + length :][: min(most, LONGEST_GUESS, 2 + 3 * length)]
                return list(map(ord, following))
        return []


def _searchable(token_ids: Sequence[int]) -> str:
    return "".join(map(chr, token_ids))
