"""The Images API through its real client, on a loopback server."""

import asyncio
import base64

import pytest
from support.server import MockServer, Raw, failure
from support.thinking import call, prepared, question, trace_of

from mindseye.core.image import file_bytes
from mindseye.errors import RunStopped
from mindseye.testing import ScriptedModel, picture, text_of

PHOTO, PAINTING = picture("red"), picture("blue")
PAINTED = {"created": 0, "data": [{"b64_json": base64.b64encode(file_bytes(PAINTING)).decode()}]}
KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def tools_for(server):
    return prepared("imagine", generator="openai/painter", generator_base_url=server.url)[0]


def test_imagine_reasons_with_both_pictures():
    model = ScriptedModel("a blue wall")
    with MockServer(PAINTED) as server:
        trace = trace_of("imagine", question(PHOTO), model, tools=tools_for(server))
    [asked] = server.requests
    assert (asked.path, asked.body) == (
        "/v1/images/generations",
        {"model": "painter", "prompt": "a blue wall"},
    )
    assert model.requests[-1].images == (PHOTO, PAINTING)
    assert "a blue wall" not in text_of(model.requests[-1])
    assert trace.cost.bought_pictures == 1


def test_a_server_that_sends_links_is_asked_for_bytes_from_then_on():
    link = {"data": [{"url": "/picture.png"}]}
    with MockServer(lambda asked: PAINTED if "response_format" in asked.body else link) as server:
        tool = tools_for(server)["generate"]

        async def together():
            return await asyncio.gather(*(tool(None, {"prompt": prompt}) for prompt in ("one", "two")))

        results = asyncio.run(together())
    assert [(one.images, one.usage.bought_pictures) for one in results] == [
        ((PAINTING,), 2),
        ((PAINTING,), 1),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        failure(400, f"Blocked for {KEY}."),
        failure(500),
        {"data": []},
        {"data": ["text"]},
        {"data": [{"b64_json": "bm90IGEgcG5n"}]},
        Raw(b"{broken"),
    ],
)
def test_a_failed_picture_is_an_error_of_that_item(reply):
    with MockServer(reply) as server:
        trace = trace_of("imagine", question(PHOTO), ScriptedModel(), tools=tools_for(server))
    assert trace.error.startswith("generate: ")
    assert KEY not in trace.model_dump_json()


@pytest.mark.parametrize("reply", [failure(401, f"Bad key {KEY}"), failure(429, type="insufficient_quota")])
def test_a_bad_key_or_an_empty_account_stops_the_run(reply):
    with MockServer(reply) as server, pytest.raises(RunStopped) as stopped:
        call(tools_for(server)["generate"], prompt="a wall")
    assert KEY not in str(stopped.value)
