"""The page at the root, which has the report's look."""

from functools import cache
from typing import Any

import jinja2

from mindseye.core.dataurl import data_in, to_data_url
from mindseye.core.image import pages_of

PREVIEW_EDGE = 1024
CONTENT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; frame-ancestors 'none'"
)


def render_page() -> str:
    packages = (__package__, "mindseye.report")
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages])
    return jinja2.Environment(loader=loader, autoescape=True).get_template("ask.html").render()


def preview_of(file: bytes) -> dict[str, Any]:
    """Browsers cannot show HEIC, TIFF or a PDF's first page. Boxes name their image by its digest."""
    first, *others = pages_of(file)
    return {"digest": first.digest, "url": to_data_url(first, PREVIEW_EDGE), "pages": 1 + len(others)}


@cache
def demo_item() -> dict[str, Any]:
    from mindseye.datasets.demo import demo_examples

    problem = next(demo_examples(0)).problem
    url = to_data_url(problem.images[0])
    # JPEG alters pixels, so the digest that boxes will name is that of the file as it is sent back.
    preview = preview_of(data_in(url))
    return {"question": problem.question, "choices": problem.choices, "url": url, "preview": preview}
