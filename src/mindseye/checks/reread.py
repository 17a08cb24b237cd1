"""The check that a sharp crop of a value's place reads the same."""

from dataclasses import dataclass, replace

from mindseye.checks.claim import Claim
from mindseye.checks.pages import Page
from mindseye.checks.printed import Printed
from mindseye.core.cells import Finding
from mindseye.session import Session

MARGIN = 0.1
EDGE = 768
# A line that the reader scored so high all but always reads the same again.
SURE = 0.98


@dataclass(frozen=True)
class Reread:
    """The reader looks again at a line that it was not sure of. It costs no call of the model."""

    async def check(self, claim: Claim, session: Session) -> Finding | None:
        if not claim.sightings or not claim.is_quoted or not session.has("zoom"):
            return None
        seen = claim.sightings[0]
        # A close-up is as sharp as it gets, and a PDF's own text was not read.
        if seen.page.window or seen.lines[0].score in (None, 1):
            return None
        if all((one.score or 0) >= SURE for one in seen.lines):
            return Finding(passed=True)
        line = replace(seen, start=0, end=len(seen.line)).box
        crop = await session.use(
            "zoom", seen.page.upright, box=list(line.xyxy(1, 1)), margin=MARGIN, image_size=EDGE
        )
        reading = await session.use_if_there("read", crop.images[0])
        if reading is None or not reading.regions:
            return None
        again = replace(claim, pages=[Page(crop.images[0], reading)])
        if again.sightings:
            return Finding(passed=True)
        other = await Printed().check(again, session)
        instead = f" It reads {other.suggestion}." if other and other.suggestion else ""
        return Finding(passed=False, reason=f"A sharp crop of its place does not read the same.{instead}")
