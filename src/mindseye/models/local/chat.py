"""From a request to the text and the pictures that a model's processor takes."""

import re
from typing import Any

import PIL.Image
from jinja2 import TemplateError

from mindseye.core.image import Image
from mindseye.core.model import Request
from mindseye.errors import ModelError

TILED_TYPES = ("idefics3", "smolvlm")
ZERO_WIDTH_SPACE = "\u200b"


class Chat:
    def __init__(self, processor: Any, config: Any) -> None:
        self.processor = processor
        tokenizer = processor.tokenizer
        self.image_token = str(getattr(processor, "image_token", ""))
        self._tile: int | None = None
        if config.model_type in TILED_TYPES:
            self._tile = processor.image_processor.max_image_size["longest_edge"]
        special = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
        special |= {self.image_token, *tokenizer.all_special_tokens}
        self._special = re.compile("|".join(re.escape(token) for token in special if len(token) > 1))

    def text(self, request: Request) -> str:
        """The prompt, with one placeholder for each image, up to where the model takes over."""
        opening = request.start
        if request.closing and request.max_tokens == 0:
            opening += request.closing.cue
        prompt = self._render(request)
        gap = " " if opening and not prompt[-1].isspace() else ""
        return prompt + gap + self._defuse(opening)

    def picture_size(self, image: Image, request: Request) -> tuple[tuple[int, int], tuple[int, int]]:
        """The size that the request allows, and the size at which the processor gets that picture."""
        allowed = image.shown_size(request.image_size, enlarge=request.enlarge)
        if self._tile is None:
            return allowed, allowed
        # Left alone, these processors blow every image up to the most tiles that they allow.
        longest = max(allowed)
        if request.image_size is None:
            longest = min(longest, self.processor.image_processor.size["longest_edge"])
        return allowed, image.shown_size(max(1, round(longest / self._tile)) * self._tile, enlarge=True)

    def picture(self, image: Image, request: Request) -> PIL.Image.Image:
        _, size = self.picture_size(image, request)
        shown = image.shown(request.image_size, enlarge=request.enlarge)
        return shown.resize(size, PIL.Image.Resampling.LANCZOS)

    def process(self, text: str, pictures: list[PIL.Image.Image], *, whole_prompt: bool = True) -> Any:
        options: dict[str, Any] = {"do_resize": False} if self._tile else {}
        return self.processor(
            text=[text],
            images=[pictures] if pictures else None,
            add_special_tokens=whole_prompt and self._lacks_bos(text),
            return_tensors="pt",
            **options,
        )

    def token_ids(self, text: str) -> list[int]:
        return list(self.processor.tokenizer(text, add_special_tokens=self._lacks_bos(text))["input_ids"])

    def _lacks_bos(self, text: str) -> bool:
        bos = self.processor.tokenizer.bos_token
        return not (bos and text.startswith(bos))

    def _render(self, request: Request) -> str:
        if not self.processor.chat_template:
            parts = [part for message in request.messages for part in message.parts]
            words = "\n".join(self._defuse(part) for part in parts if isinstance(part, str))
            return f"{self.image_token * len(request.images)}{words}\n"
        turns = [
            {"role": message.role, "content": [self._content(part) for part in message.parts]}
            for message in request.messages
        ]
        try:
            return str(self.processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False))
        except TemplateError as error:
            raise ModelError(f"The model's chat template refused the messages: {error}") from error

    def _content(self, part: str | Image) -> dict[str, str]:
        return {"type": "text", "text": self._defuse(part)} if isinstance(part, str) else {"type": "image"}

    def _defuse(self, text: str) -> str:
        """Keep `<image>` or an end-of-turn mark in someone's text from acting as that token."""
        return self._special.sub(lambda found: found[0][0] + ZERO_WIDTH_SPACE + found[0][1:], text)
