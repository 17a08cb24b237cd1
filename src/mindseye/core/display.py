"""A trace as a notebook shows it."""

from html import escape
from typing import TYPE_CHECKING

from mindseye.core.dataurl import to_data_url
from mindseye.core.errors import InputError
from mindseye.core.image import Image

if TYPE_CHECKING:
    from mindseye.core.trace import Trace

SHOWN_EDGE = 384
# Without these, a notebook takes the text between two dollar signs for a formula.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


def trace_html(trace: "Trace") -> str:
    first_images = next((call.request.images for call in trace.calls if hasattr(call, "request")), ())
    made = {image for thought in trace.thoughts for image in thought.images}
    steps = [("images", "", tuple(image for image in first_images if image not in made))]
    steps += [(thought.kind, thought.text, thought.images) for thought in trace.thoughts]
    if trace.answer:
        steps += [("reasoning", trace.answer.reasoning, ()), ("answer", trace.answer.text or "none", ())]
    tokens = trace.cost.tokens
    steps += [
        ("error", trace.error or "", ()),
        ("cost", "unknown" if tokens is None else f"{tokens:,} tokens", ()),
    ]
    rows = (
        f'<tr><th style="vertical-align: top">{escape(label)}</th>'
        f'<td style="text-align: left; white-space: pre-wrap">{escape(text)}'
        f"<div>{' '.join(map(_picture, images))}</div></td></tr>"
        for label, text, images in steps
        if text or images
    )
    return f'<table class="{NO_MATHS}">{"".join(rows)}</table>'


def _picture(image: Image) -> str:
    try:
        return f'<img alt="A picture of the trace" src="{to_data_url(image, SHOWN_EDGE)}">'
    except InputError:
        return "(This picture's file is gone.)"
