import asyncio
import json
import re
import threading
from types import SimpleNamespace

import httpx2
import pytest
from support.serving import serving, turn
from support.thinking import detect, scene

from mindseye import InputError, Reply
from mindseye.core.image import file_bytes
from mindseye.errors import PromptTooLong, RunStopped
from mindseye.integrations.server import completion
from mindseye.integrations.server.gate import Limits
from mindseye.testing import ScriptedModel, picture, text_of
from mindseye.tools import lazy

MARKUP = "<img src=x onerror=\"document.title='run'\"></p><script>"
TYPE_AND_ASK = "typed => { for (const id in typed) byId(id).value = typed[id]; byId('ask').click() }"
PHONE = {"width": 390, "height": 600}


def home_of(client):
    return str(client.base_url).removesuffix("v1/")


def photo(name="scene.png"):
    return {"name": name, "mimeType": "image/png", "buffer": file_bytes(scene())}


def wait_for_answers(page, count):
    page.locator("h4 .chip:text-is('done')").nth(count - 1).wait_for()


def is_on_screen(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


class Held(ScriptedModel):
    """It replies only once it is released."""

    def __init__(self, script):
        super().__init__(script)
        self.released = threading.Event()

    async def generate(self, request):
        while not self.released.is_set():
            await asyncio.sleep(0.02)
        return await super().generate(request)


def test_strategies_think_side_by_side_and_markup_stays_text(page):
    model = ScriptedModel(lambda request: MARKUP if "Describe" in text_of(request) else "Answer: B")
    with serving(model, "direct,caption,zoom", tools=[detect]) as client:
        home, foreign = home_of(client), []
        page.on("request", lambda asked: asked.url.startswith(home) or foreign.append(asked.url))
        page.goto(home)
        page.fill("#question", "What colour is the marker?")
        page.fill("#choices", f"A. blue\nB. {MARKUP}")
        page.set_input_files("#files", photo())
        page.click("#ask")
        wait_for_answers(page, 3)
    assert page.locator(".prediction").all_text_contents() == [f"B. {MARKUP}"] * 3
    assert page.locator(".trace").nth(1).locator(".step p").first.text_content() == MARKUP
    assert page.locator(".trace").nth(2).locator("img").count() == 2
    assert page.locator(".trace").nth(2).locator(".box").count() == 1
    assert ["tokens" in cost for cost in page.locator(".cost").all_text_contents()] == [True] * 3
    assert (foreign, page.title(), model.requests[0].images) == ([], "mindseye: ask", (scene(),))
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_images_are_checked_numbered_and_removed_and_a_refusal_is_on_a_phones_screen(page, tmp_path):
    scene().pixels().save(tmp_path / "b.tiff")
    page.set_viewport_size(PHONE)
    with serving(ScriptedModel("Hm, well.\nAnswer: red")) as client:
        page.goto(home_of(client))
        for files in (photo("a.png"), [tmp_path / "b.tiff"] * 2):
            page.set_input_files("#files", files)
        page.locator("#shown img").nth(2).wait_for()
        page.locator("#ask").scroll_into_view_if_needed()
        page.set_input_files("#files", photo("notes.png") | {"buffer": b"milk"})
        page.wait_for_selector("#refused:has-text('notes.png was not added')")
        assert is_on_screen(page, "#refused")
        page.get_by_label("Remove a.png").click()
        assert page.locator("figcaption span").all_inner_texts() == ["1. b.tiff", "2. b.tiff"]
        assert page.locator("#shown img").first.evaluate("one => one.decode().then(() => one.naturalWidth)")
        # What a dropped folder does.
        page.evaluate(
            "FileReader.prototype.readAsDataURL = function () { this.onerror() };add([new File([], 'shots')])"
        )
        page.wait_for_selector("#refused:has-text('shots was not added. It is a folder')")
        page.fill("#question", "Colour?")
        page.click("#ask")
        wait_for_answers(page, 3)
    assert page.locator(".prediction").all_inner_texts() == ["red"] * 3
    assert is_on_screen(page, ".prediction >> nth=0") and not page.is_visible("#changed")
    page.get_by_label("Remove b.tiff").first.click()
    assert page.is_visible("#changed") and "b.tiff; b.tiff" in page.inner_text("#asked")


def test_a_photo_waits_for_the_key_and_a_wrong_key_and_a_stopped_server_are_named(page):
    model = ScriptedModel()
    with serving(model, "direct", Limits(api_key="sesame")) as client:
        page.goto(home_of(client))
        page.set_input_files("#files", photo())
        page.wait_for_selector("#shown :text('Waiting for the key')")
        page.fill("#question", "Why?")
        page.fill("#key", "barley")
        page.press("#key", "Enter")
        page.wait_for_selector("#key-trouble:has-text('key is wrong')")
        page.fill("#key", "sesame")
        page.wait_for_selector("#shown img")
        page.click("#ask")
        wait_for_answers(page, 1)
    assert model.requests[0].images == (scene(),) and not page.is_visible("#key-trouble")
    page.click("#ask")
    page.wait_for_selector("#problem:has-text('cannot be reached')")
    assert page.inner_text(".prediction") == "A"


def test_it_starts_with_direct_and_auto_and_an_example_leaves_the_form_alone(page, monkeypatch):
    may_load = threading.Event()

    def load(name, device):
        may_load.wait(30)
        raise InputError("There is no reader here.")

    reader = SimpleNamespace(check=lambda name: None, load=load)
    monkeypatch.setattr(lazy, "import_module", lambda name: reader)
    model = ScriptedModel("Answer: 1862")
    with serving(model, "caption,auto,direct", tools=[detect]) as client:
        page.goto(home_of(client))
        page.set_input_files("#files", photo())
        page.fill("#question", "Mine?")
        page.wait_for_selector("#shown img")
        page.click("#example")
        page.wait_for_selector("#loading:has-text('Loading the text reader')")
        may_load.set()
        page.locator(".cost").nth(1).wait_for()
    assert "direct Answer at once." in page.inner_text("#strategies") and not page.is_visible("#loading")
    assert [title.split()[0] for title in page.locator(".trace h4").all_inner_texts()] == ["direct", "auto"]
    assert (page.input_value("#question"), page.inner_text("figcaption span")) == ("Mine?", "1. scene.png")
    assert page.inner_text("#asked .question") in text_of(model.requests[0])
    assert page.locator("#asked img").count() == 1 and scene() not in model.requests[0].images


def test_more_slow_strategies_than_connections_block_nothing_and_their_end_moves_nothing(page):
    names = ["direct", "cot", "think", "caption", "caption-only", "scene-graph", "blind"]
    model = Held("It is plain.\n" * 5 + "Answer: red")
    page.set_viewport_size(PHONE | {"height": 300})
    with serving(model, ",".join(names)) as client:
        page.goto(home_of(client))
        page.wait_for_selector(".strategy")
        page.evaluate("for (const box of document.querySelectorAll('.strategy input')) box.checked = true")
        page.set_input_files("#files", photo())
        page.fill("#question", "First?")
        page.click("#ask")
        page.locator(".trace").nth(7).wait_for()
        page.set_input_files("#files", photo("another.png"))
        page.locator("#shown img").nth(1).wait_for()
        page.click("#stop")
        page.locator(".chip:text-is('stopped')").nth(7).wait_for()
        page.click("#ask")
        page.locator(".chip:text-is('thinking')").nth(7).wait_for()
        page.fill("#question", "Second?")
        page.click("#ask")
        page.wait_for_selector("#asked:has-text('Second?')")
        being_read = page.locator(".trace h4").nth(1)
        being_read.evaluate("heading => heading.scrollIntoView()")
        before = being_read.bounding_box()["y"]
        model.released.set()
        wait_for_answers(page, 8)
        page.wait_for_selector("#stop:disabled")
    assert being_read.bounding_box()["y"] == pytest.approx(before, abs=1)
    assert len(model.requests) >= 8 and not any("First?" in text_of(one) for one in model.requests)


def test_no_message_is_in_the_developers_words(page):
    def script(request):
        if "Down" in text_of(request):
            raise RunStopped("Check `--base-url`. Run the same command to go on once it works.")
        if "Long" in text_of(request):
            raise PromptTooLong("Lower --image-size.")
        return Reply(text="Hm", stop="length") if "Ramble" in text_of(request) else "I cannot tell."

    asked = [
        ("Down?", "", "", ".trace", "The model, or a tool that it needs, failed."),
        ("Long?", "", "", ".trace", "more than the model can read"),
        ("Which?", "red\nblue", "", ".trace", "holds no answer"),
        ("Ramble?", "red\nblue", "", ".trace", "cut off"),
        ("", "", "", "#problem", "The question is empty. Ask one"),
        ("Which?", "red\nblue", "total", "#problem", "Give either choices or fields, not both."),
        ("Which?", "\n".join(map(str, range(30))), "", "#problem", "Give at most 26 choices."),
        ("", "", "total:mony", "#problem", "Check the fields: "),
    ]
    with serving(ScriptedModel(script), "cot,checked", Limits(max_body_mb=1)) as client:
        page.goto(home_of(client))
        page.uncheck("[value=checked]")
        for *typed, place, words in asked:
            page.evaluate(TYPE_AND_ASK, dict(zip(("question", "choices", "fields"), typed, strict=True)))
            page.locator(place, has_text=words).wait_for()
            assert not re.search(r"`|--|command|unparsed|truncated", page.inner_text("main"))
            assert "command" not in page.text_content("main")
        page.set_input_files("#files", photo("big.png") | {"buffer": bytes(2**20 + 1)})
        page.wait_for_selector(
            "#refused:has-text('big.png was not added. That is more than the server takes')"
        )
    assert "--max-body-mb" not in page.inner_text("#refused")
    assert "--max-body-mb" in page.text_content("#refused details")


def test_the_page_says_which_model_answered_and_when_the_fallback_is_down(page):
    def large(request):
        if "Down" in text_of(request):
            raise RunStopped("No credit. Run the same command to go on.")
        return "Answer: B"

    small = ScriptedModel("I cannot tell.", name="small")
    with serving(small, "direct", fallback=ScriptedModel(large, name="large")) as client:
        page.goto(home_of(client))
        page.fill("#choices", "red\nblue")
        page.fill("#question", "Colour?")
        page.click("#ask")
        page.wait_for_selector(".trace:has-text('B. blue') :text-is('Answered by large')")
        page.fill("#question", "Down?")
        page.click("#ask")
        page.wait_for_selector(".trace details:has-text('No credit')")
    assert page.inner_text("#model") == "small, which passes doubtful answers to large"
    assert "The fallback failed" in page.inner_text(".trace") and "command" not in page.text_content("main")


def test_the_strategies_of_a_question_share_its_room_and_fail_apart(monkeypatch):
    def extras(chat, result):
        if chat.model == "cot":
            raise ValueError("a fault of ours")
        return {"status": "ok"}

    def ask(*names):
        body = {"model": "", "messages": [turn(picture(size=(1000, 900)), "Colour?")]}
        return httpx2.post(f"{home_of(client)}ask", params={"strategy": names}, json=body, trust_env=False)

    monkeypatch.setattr(completion, "_extras", extras)
    with serving(ScriptedModel("Answer: red"), "direct,cot", Limits(max_megapixels=1)) as client:
        events = [json.loads(line) for line in ask("direct", "cot", "plain", "direct").text.splitlines()]
        assert [ask(*names).status_code for names in ((), ("direct", "zoom"), ("cot:blank",))] == [404] * 3
    assert sorted(event["strategy"] for event in events if "status" in event) == ["direct", "plain"]
    assert [event["strategy"] for event in events if "error" in event] == ["cot"]
