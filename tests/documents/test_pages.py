import base64
import io
import pickle

import numpy as np
import PIL.Image
import PIL.TiffImagePlugin
import pytest
from support.pdfs import pdf, text

from mindseye.core.dataurl import to_data_url
from mindseye.core.image import Box, Image, file_bytes, origin
from mindseye.core.problem import Example, Problem
from mindseye.documents import Document, marked, own_text, pages_of, turned, turned_back
from mindseye.errors import InputError
from mindseye.io import pages as page_limits
from mindseye.io import pdf as pdfs
from mindseye.store.folder import RunFolder

REPORT = pdf(*(text(f"Chapter {number}") for number in range(1, 6)))


@pytest.fixture
def report(tmp_path):
    (tmp_path / "secret.pdf").write_bytes(REPORT)
    return tmp_path / "secret.pdf"


def tiff(*frames):
    """Each frame is a picture and its options."""
    file = io.BytesIO()
    with PIL.TiffImagePlugin.AppendingTiffWriter(file, True) as writer:
        for picture, options in frames:
            picture.save(writer, "TIFF", **options)
            writer.newFrame()
        return file.getvalue()


def test_pages_are_known_and_have_text_with_no_rendering(report, monkeypatch):
    monkeypatch.setattr(pdfs, "render", None)
    pages = pages_of(f"{report}#page=2-4")
    assert [(page.page, own_text(page)) for page in pages] == [(n, f"Chapter {n}") for n in (2, 3, 4)]
    assert pages == pages_of(REPORT)[1:4] and (pages[0].width, pages[0].height) == (2550, 3300)


def test_a_page_that_is_shown_small_is_rendered_small(monkeypatch):
    sizes, render = [], pdfs.render
    monkeypatch.setattr(pdfs, "render", lambda page, size: sizes.append(size) or render(page, size))
    assert Image.open(pdf(text("Shown small"))).shown(512).size == (396, 512)
    assert sizes == [(792, 1024)]


def test_a_marked_page_is_rendered_at_its_own_size_and_can_be_stored(monkeypatch):
    sizes, render = [], pdfs.render
    monkeypatch.setattr(pdfs, "render", lambda page, size: sizes.append(size) or render(page, size))
    page = Image.open(pdf(text("Marked")))
    picture = marked(page, [Box(image=page.digest, left=0.1, top=0.1, right=0.3, bottom=0.2)])
    assert sizes == [(picture.width, picture.height)] and picture.page == 1
    assert Image.open(file_bytes(pickle.loads(pickle.dumps(picture)))) == picture


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_words_lie_on_their_ink_on_a_turned_and_cropped_page(turn):
    document = Document.open(pdf(text("Harbour dues"), page=f"/Rotate {turn} /CropBox [50 600 300 780]"))
    [page] = document.pages
    words, pixels = document.words(page), page.pixels()
    assert [word.label for word in words] == ["Harbour", "dues"] and pixels.convert("L").getextrema()[0] == 0
    for word in words:
        pixels.paste("white", tuple(map(round, word.xyxy(*pixels.size))))
    assert pixels.convert("L").getextrema()[0] > 150


def test_own_text_leaves_out_what_is_plainly_hidden():
    hidden = text("white", y=650, state="1 g") + text("unpainted", y=600, state="3 Tr")
    hidden += text("minute", y=550, size=0.3) + text("outside", x=900)
    on_black = "60 490 200 30 re f\n" + text("reversed", y=500, state="1 g")
    assert own_text(Image.open(pdf(text("plain") + hidden + on_black))).split() == ["plain", "reversed"]


def test_a_run_folder_keeps_a_document_once_and_its_pages_outlive_the_file(report, tmp_path):
    with RunFolder(tmp_path / "run", writable=True) as folder:
        folder.pin_examples(
            [Example(id="1", problem=Problem(question="?", images=pages_of(report)), answer="")]
        )
        report.unlink()
        last = folder.example("1").problem.images[-1]
        assert last.shown(300).convert("L").getextrema()[0] < 200
        assert [word.label for word in Document((last,)).words(last)] == ["Chapter", "5"]
    assert [file.read_bytes() for file in (tmp_path / "run/images").iterdir()] == [REPORT]


def test_pickled_images_carry_their_file_once_and_not_its_name(report, tmp_path):
    PIL.Image.new("RGB", (9, 9), "red").save(tmp_path / "secret.png")
    sent = pickle.dumps([*pages_of(report), Image.open(tmp_path / "secret.png")])
    report.unlink()
    assert b"secret" not in sent and sent.count(b"%PDF") == 1
    assert [image.shown(7).height for image in pickle.loads(sent)] == [7] * 6


def test_nothing_public_tells_a_files_name(tmp_path):
    (path := tmp_path / "secret.pdf").write_bytes(pdf(text("First draft")))
    page = Image.open(path)
    public = [getattr(page, name) for name in dir(page) if not name.startswith(("_", "model_"))]
    assert "secret" not in repr([public, vars(page), dict(page), page.model_dump_json()])
    assert str(origin(page)) == f"{path}#page=1"
    path.write_bytes(pdf(text("Second draft")))
    for use in (Image.pixels, own_text):
        with pytest.raises(InputError, match="changed") as raised:
            use(page)
        assert "secret" not in repr([raised.value, raised.value.__cause__, raised.value.__context__])


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("", "has 5 pages"),
        ("#page=0", "no page 0"),
        ("#page=4-999999999", "1 to 5"),
        ("#page=3-2", "backwards"),
    ],
)
def test_pages_that_cannot_be_had_are_refused_by_name(report, ending, message):
    with pytest.raises(InputError, match=message) as raised:
        Image.open(f"{report}{ending}")
    assert "secret.pdf" in str(raised.value)


@pytest.mark.parametrize("flag", ["/NeedsRendering true", ""])
def test_an_xfa_placeholder_is_refused(tmp_path, flag):
    form = pdf(text("Please wait..."), catalog=f"/AcroForm << /Fields [] /XFA 5 0 R >> {flag}")
    (tmp_path / "form.pdf").write_bytes(form)
    with pytest.raises(InputError, match=r"form\.pdf.*XFA"):
        pages_of(tmp_path / "form.pdf")


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(page_limits, "MAX_PAGES", 2)
    for file in (REPORT, tiff(*[(PIL.Image.new("L", (4, 4)), {})] * 3)):
        with pytest.raises(InputError, match="over 2 pages"):
            pages_of(file)


def test_a_tiffs_pages_have_their_true_shape_and_no_thumbnail():
    thumbnail = PIL.Image.new("L", (8, 8), 0), {"tiffinfo": {254: 1}}
    fax = PIL.Image.new("1", (200, 100), 1), {"dpi": (200, 100), "compression": "group4"}
    sideways = PIL.Image.new("L", (60, 40), 90), {"tiffinfo": {274: 6}}
    pages = pages_of(tiff(thumbnail, fax, sideways))
    assert [(page.page, page.width, page.height) for page in pages] == [(1, 200, 200), (2, 40, 60)]
    assert [page.pixels().size for page in reversed(pages)] == [(40, 60), (200, 200)]
    [alone] = pages_of(tiff(thumbnail, fax))
    assert (alone.page, alone.pixels().getpixel((0, 199))) == (None, (255, 255, 255))


def test_deep_grey_in_which_zero_is_white():
    values = np.zeros((4, 4), np.uint16)
    values[0, 0] = 65535
    pixels = Image.open(tiff((PIL.Image.fromarray(values), {"tiffinfo": {262: 0}}))).pixels()
    assert (pixels.getpixel((0, 0)), pixels.getpixel((1, 1))) == ((0, 0, 0), (255, 255, 255))


def test_a_grainy_grey_scan_is_sent_under_five_megabytes():
    grain = np.random.default_rng(0).normal(230, 6, (2600, 2000)).clip(0, 255).astype(np.uint8)
    url = to_data_url(Image.open(PIL.Image.fromarray(grain)))
    assert len(url) < 5e6 and PIL.Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).size == (
        2000,
        2600,
    )


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_box_on_a_turned_page_maps_back_and_is_marked_in_its_place(turn):
    canvas = PIL.Image.new("RGB", (400, 200), "white")
    canvas.paste("black", (40, 20, 120, 60))
    page = Image.open(canvas)
    upright = turned(page, turn)
    ink = upright.pixels().convert("L").point(lambda grey: 255 - grey).getbbox()
    left, top, right, bottom = np.divide(ink, (upright.width, upright.height) * 2)
    box = turned_back(Box(image=upright.digest, left=left, top=top, right=right, bottom=bottom), page, turn)
    assert box.image == page.digest and box.xyxy(400, 200) == pytest.approx((40, 20, 120, 60))
    coloured = np.ptp(np.asarray(marked(page, [box], turn).pixels()), axis=2) > 0
    assert PIL.Image.fromarray(coloured).getbbox() == pytest.approx(ink, abs=6)
