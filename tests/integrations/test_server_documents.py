import base64
import io
import json

import openai
import PIL.Image
import pytest
from support.serving import from_data_url, serving, turn

from mindseye import Answer, Box, InputError, Needs, Thought
from mindseye.core.cells import Cell, Finding
from mindseye.core.fields import FieldSpec
from mindseye.core.options import Settings
from mindseye.integrations.server.gate import Limits
from mindseye.learners.lesson import Card, Lesson
from mindseye.strategies import Direct
from mindseye.strategies.taught import Taught
from mindseye.testing import ScriptedModel, picture

MARKUP = "<b onclick=x>not printed</b>"
FIELDS = {"extra_body": {"fields": ["total", "shop"]}}


def document(kind, count=3, size=(300, 400)):
    first, *rest = (PIL.Image.new("RGB", size, (255, 255, 255 - number % 100)) for number in range(count))
    first.save(encoded := io.BytesIO(), kind, save_all=True, append_images=rest, resolution=200)
    return encoded.getvalue()


def url_of(content):
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def ask(client, part, model="direct", **more):
    content = [part, {"type": "text", "text": "Total?"}]
    return client.chat.completions.create(
        model=model, messages=[{"role": "user", "content": content}], **more
    )


def file_part(data, name="a.pdf"):
    return {"type": "file", "file": {"file_data": data, "filename": name}}


class Checking:
    """Finds the total on the last page."""

    needs = Needs(all_pages=True)

    async def __call__(self, problem, session):
        last = problem.images[-1]
        session.note(Thought(kind="check", text="total is printed.", pages=(last.page,)))
        place = Box(image=last.digest, left=0.2, top=0.5, right=0.6, bottom=0.55)
        failed = {"printed": Finding(passed=False, reason=MARKUP)}
        cells = {
            "total": Cell(written="9.10", confidence=0.975, place=place),
            "shop": Cell(written="Acme", confidence=0.2, findings=failed),
        }
        return Answer(text='{"total": "9.10", "shop": "Acme"}', cells=cells)


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_a_document_comes_whole_or_by_its_named_pages(kind):
    url, model = url_of(document(kind)), ScriptedModel("9.10")
    parts = [
        {"type": "image_url", "image_url": {"url": url}},
        file_part(url),
        file_part(url.partition(",")[2]),
        file_part(url, "a.pdf#page=2-3"),
        {"type": "image_url", "image_url": {"url": f"{url}#page=2"}},
    ]
    with serving(model) as client:
        for part in parts:
            ask(client, part)
    seen = [[image.page for image in request.images] for request in model.requests]
    assert seen == [[1, 2, 3]] * 3 + [[2, 3], [2]]


def test_a_document_holds_one_page_of_the_pixel_bound_unless_all_go_to_the_model():
    long, large = url_of(document("TIFF", 70, (40, 40))), url_of(document("TIFF", 2, (1100, 1000)))
    with serving(ScriptedModel(), Checking(), Limits(max_megapixels=1)) as client:
        assert ask(client, file_part(long), "checking", **FIELDS).cells["total"]["page"] == 70
        with pytest.raises(openai.BadRequestError, match="over 64 pages"):
            ask(client, file_part(long), "plain")
        with pytest.raises(openai.APIStatusError, match="--max-megapixels"):
            ask(client, file_part(large), "checking")
        with pytest.raises(openai.BadRequestError, match="over 1,000 pages"):
            client.chat.completions.create(model="checking", messages=[turn(*[{"url": long}] * 15, "Total?")])


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (file_part(url_of(document("PDF")), "a.pdf#page=4"), "no page 4"),
        (file_part(url_of(document("PDF")), "a.pdf#page=3-2"), "backwards"),
        (file_part(url_of(b"%PDF-1.4 and no more")), "Cannot read"),
        (file_part("file:///a.pdf"), "reads no files"),
        ({"type": "file", "file": {"file_id": "file-1"}}, "file_data"),
    ],
    ids=["past the end", "backwards", "damaged", "a path", "an id"],
)
def test_a_bad_document_is_refused(part, words):
    with serving(ScriptedModel()) as client, pytest.raises(openai.BadRequestError, match=words):
        ask(client, part)


@pytest.mark.parametrize("said", ["NO. 53, JALAN SAGU 18", "Flat 2\nHigh Street\nLeeds", "121.90"])
def test_an_answer_is_handed_on_whole(said):
    with serving(ScriptedModel(f"Let me look.\nAnswer: {said}")) as client:
        reply = client.chat.completions.create(model="cot", messages=[turn("Where?")])
    assert reply.choices[0].message.content == reply.answer == said


def test_fields_are_asked_for_and_never_name_a_file(tmp_path):
    (own := tmp_path / "fields.txt").write_text("secret")
    model = ScriptedModel('Here: {"Total": 9.10}')
    with serving(model) as client:
        asked = {"model": "direct", "messages": [turn("What?")]}
        reply = client.chat.completions.create(**asked, extra_body={"fields": ["total:money"]})
        client.chat.completions.create(**asked, extra_body={"fields": [str(own)]})
    assert json.loads(reply.choices[0].message.content) == {"total": "9.10"}
    assert "secret" not in str(model.requests)


def test_cells_come_with_their_marked_page():
    with serving(ScriptedModel(), Checking()) as client:
        reply = ask(client, file_part(url_of(document("TIFF"))), "checking", **FIELDS)
    assert (reply.cells["shop"]["review"], reply.cells["shop"]["reason"]) == (True, MARKUP)
    [evidence] = reply.evidence
    pixels = from_data_url(evidence["url"]).pixels()
    assert evidence["page"] == 3
    assert pixels.getpixel((120, 210)) != pixels.getpixel((120, 50)) == (255, 255, 253)


def test_the_page_shows_checkpoints_cells_and_evidence(page, tmp_path):
    (tmp_path / "bill.pdf").write_bytes(document("PDF"))
    with serving(ScriptedModel(), Checking()) as client:
        page.goto(str(client.base_url).removesuffix("v1/"))
        page.set_input_files("#files", tmp_path / "bill.pdf")
        page.get_by_label("Pages, of 3").fill("1-2")
        page.fill("#fields", "total:money, shop")
        page.click("#ask")
        page.wait_for_selector(".chip:text-is('1 to review')")
    assert page.locator(".checkpoint h5").text_content() == "checkpoint, page 2"
    assert page.locator(".cell").first.text_content() == "total: 9.1097% surepage 2"
    assert page.locator(".doubted .reason").text_content() == f"To review: {MARKUP}"
    assert page.locator(".evidence img").get_attribute("alt") == "Where it is on page 2"


def test_a_lesson_is_served_as_it_was_taught():
    specs = (FieldSpec(name="total", type="money"),)
    card = Card(fields=("total",), specs=specs, strategy="direct", settings=Settings(image_size=64))
    model = ScriptedModel('{"total": "9.10"}')
    with serving(model, Lesson(Direct(), card=card)) as client:
        asked = {"model": client.models.list().data[1].id, "messages": [turn(picture())]}
        reply = client.chat.completions.create(**asked)
        client.chat.completions.create(**asked, extra_body={"image_size": 32})
    assert reply.cells["total"]["written"] == "9.10"
    assert [request.image_size for request in model.requests] == [64, 32]


def test_what_needs_labels_is_not_served():
    with pytest.raises(InputError, match="mindseye teach"), serving(ScriptedModel(), Taught()):
        pass
