"""JSON that is valid by construction, even when the token limit cuts it short."""

from typing import Any

import torch
from llguidance import LLMatcher

from mindseye.errors import ModelError
from mindseye.models.local.vocabulary import Vocabulary

# Whatever ends a value comes first, so taking the first byte that fits heads for the end of the document.
CLOSING_ORDER = b'"}],:0n' + bytes(range(0x21, 0x100)) + b" "
LONGEST_CLOSING = 4096


class JsonConstraint:
    def __init__(self, schema: dict[str, Any], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        # Free whitespace would let a small model write blank lines until its limit.
        grammar = LLMatcher.grammar_from_json_schema(
            schema, overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        )
        self._matcher = LLMatcher(vocabulary.grammar_tokenizer, grammar, log_level=0)
        self._check()
        self._unused = self._matcher.deep_copy()

    @property
    def complete(self) -> bool:
        return self._matcher.is_stopped()

    def mask(self, logits: torch.Tensor) -> torch.Tensor:
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        self._check()
        return logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def close(self, tokens: list[int]) -> str:
        """The text of `tokens`, less any half-written last entry, with what the schema still needs."""
        tokenizer = self._vocabulary.grammar_tokenizer
        written = tokenizer.decode_bytes(tokens)
        text = bytearray(written[: written.rfind(b"}") + 1] or written)
        byte_tokens = self._vocabulary.byte_tokens
        matcher = self._unused.deep_copy()
        matcher.consume_tokens([byte_tokens[byte] for byte in text])
        for _ in range(LONGEST_CLOSING):
            if matcher.is_accepting():
                return text.decode()
            fitting = (byte for byte in CLOSING_ORDER if byte in byte_tokens)
            byte = next((byte for byte in fitting if matcher.validate_tokens([byte_tokens[byte]])), None)
            if byte is None:
                break
            matcher.consume_token(byte_tokens[byte])
            text.append(byte)
        raise ModelError("The reply hit its token limit, and its JSON could not be closed. Raise the limit.")

    def _check(self) -> None:
        if self._matcher.is_error():
            raise ModelError(f"The JSON schema cannot be enforced: {self._matcher.get_error()[:300]}")
