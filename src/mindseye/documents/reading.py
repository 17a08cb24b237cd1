"""A page's text: its own where that is what is printed, and a reader's elsewhere."""

import time

from mindseye.core.image import Image, pdf_of, shared_pixels
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Usage
from mindseye.documents.checkboxes import may_have_checkboxes, with_checkboxes
from mindseye.documents.layout import in_order
from mindseye.documents.lines import NO_TEXT, Reader, box_around
from mindseye.documents.turning import turn_of, turned, turned_corners


def read_page(page: Image, reader: Reader) -> ToolResult:
    started, flops = time.perf_counter(), reader.flops
    if pdf_of(page):
        from mindseye.documents.printed import printed_lines

        lines, pixels = printed_lines(page, reader)
    else:
        lines = reader.lines(pixels := shared_pixels(page))
    turn = turn_of(lines)
    upright = turned(page, turn)
    lines = [line.at(turned_corners(line.corners, pixels.size, turn)) for line in lines]
    pixels = pixels.rotate(turn, expand=True) if turn else pixels
    # A PDF's page is rendered in full only if it may have tick boxes.
    is_form = pixels.width == upright.width or may_have_checkboxes(lines, pixels)
    scale = upright.width / pixels.width, upright.height / pixels.height
    lines = [line.at(line.corners * scale) for line in lines]
    rows, unread = in_order(with_checkboxes(lines, shared_pixels(upright)) if is_form else lines)
    return ToolResult(
        text="\n".join(row.text for row in rows) or NO_TEXT,
        regions=tuple(
            box_around(upright, line.corners, line.text, round(line.score, 4))
            for row in rows
            for line in row.lines
        ),
        images=(upright,) if turn else (),
        turn=turn,
        unread=unread,
        usage=Usage(flops=reader.flops - flops, seconds=time.perf_counter() - started),
    )
