"""`mindseye review`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.core.options import DataOptions, pick


@flags.with_options(DataOptions, without=DataOptions.model_fields.keys() - {"date_order"})
def review(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A sheet that `predict` wrote.")],
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="By default 8100, or else a free one.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    **options: Any,
) -> None:
    """Look at each file beside its answers, and correct them. Every change goes into the sheet."""
    from mindseye.integrations.review.serving import serve

    serve(sheet.expanduser(), port, pick(DataOptions, options).day_first, browser=browser)
