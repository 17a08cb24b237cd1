"""A trace as a notebook shows it."""

from collections.abc import Iterable, Sequence
from html import escape

from mindseye.core.dataurl import to_data_url
from mindseye.core.image import Image
from mindseye.errors import InputError

SHOWN_EDGE = 384
# Without these, a notebook takes the text between two dollar signs for a formula.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


def steps_html(steps: Iterable[tuple[str, str, Sequence[Image]]]) -> str:
    """Each step is a label, a text and some pictures."""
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
