"""`mindseye rate`."""

from pathlib import Path
from typing import Annotated

import typer

from mindseye.cli import model_options as flags
from mindseye.core.errors import InputError


def rate(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")],
    judge: Annotated[
        str | None, typer.Option("--judge", "--model", "-m", metavar="MODEL", help="The model that rates.")
    ] = None,
    to_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a sheet for people.")] = None,
    from_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Read a filled sheet.")] = None,
    rater: Annotated[str | None, typer.Option(help="Who filled the sheet. By default, its name.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many items to draw at random.")] = 100,
    seed: flags.Seed = 0,
    base_url: flags.BaseUrl = None,
    concurrency: Annotated[int | None, typer.Option(min=1, max=1024, help="Requests in flight.")] = None,
    device: flags.Device = "auto",
    dtype: flags.Dtype = "auto",
    as_json: flags.AsJson = False,
) -> None:
    """Rate a run's thoughts for relevance, clarity and conciseness, by a judge model or by people."""
    if [judge, to_csv, from_csv].count(None) != 2:
        raise InputError("Give one of --judge MODEL, --to-csv FILE and --from-csv FILE.")
    import asyncio

    from mindseye.cli import output
    from mindseye.report import publish, write_csv
    from mindseye.runner import rating
    from mindseye.store import RunFolder

    # Opening it to read refuses a path that is no run, where opening it to write would make one.
    with RunFolder(run) as folder:
        subjects = [] if from_csv else rating.sample_thoughts(folder, limit, seed)
    if to_csv is not None:
        pictures = _pictures_beside(to_csv)
        write_csv(rating.sheet_rows(subjects, pictures), rating.SHEET_COLUMNS, to_csv)
        output.tell(f"Wrote {len(subjects):,} thoughts to {to_csv}. Pictures and scales are in {pictures}.")
        output.tell(f"When it is filled in: mindseye rate {run} --from-csv {to_csv}")
        return
    errors: dict[str, int] = {}
    with RunFolder(run, writable=True) as folder:
        if from_csv is not None:
            count = rating.read_sheet(folder, from_csv, rater or from_csv.name)
            output.tell(f"Read the ratings of {count:,} thoughts.")
        elif judge is not None:
            from mindseye.registry import ModelOptions, load_model
            from mindseye.runner.progress import Progress

            options = ModelOptions(base_url=base_url, concurrency=concurrency, device=device, dtype=dtype)
            work = rating.rate_by_judge(folder, subjects, load_model(judge, options), Progress(shown=True))
            errors = asyncio.run(work)
        summary = publish(folder)
    if errors:
        output.tell(f"{sum(errors.values()):,} calls to the judge gave no result. The most common errors:")
        output.tell_counts(errors)
    output.finish(summary, as_json)
    if errors:
        raise typer.Exit(1)


def _pictures_beside(sheet: Path) -> Path:
    if sheet.suffix.lower() != ".csv":
        raise InputError(f"The sheet is CSV, so its name must end in .csv, unlike {sheet}.")
    if sheet.exists():
        raise InputError(
            f"{sheet} exists, and may hold someone's ratings. Remove it, or choose another name."
        )
    return sheet.with_name(f"{sheet.stem}-pictures")
