"""From a prompt and a run's settings to a request."""

from collections.abc import Sequence
from typing import Any

from mindseye.core.model import Message, Reply, Request
from mindseye.core.options import Settings
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage


def request_for(
    messages: Sequence[Message], settings: Settings, path: Sequence[str], edge: int | None, **options: Any
) -> Request:
    """`path` is the branch, which seeds a sample. `edge` bounds the pictures if nothing else does."""
    shared = settings.model_dump(include={"temperature", "image_size", "enlarge", "thinking"})
    system = [Message(role="system", parts=(settings.system,))] if settings.system else []
    request = Request(messages=(*system, *messages), **{**shared, **options})
    longest = max((max(image.width, image.height) for image in request.images), default=0)
    # A bound that changes no picture stays out of the request, which is the key of its saved reply.
    if edge and longest > edge and not request.image_size:
        request = request.model_copy(update={"image_size": edge, "enlarge": False})
    if request.temperature == 0:
        # Without a seed, strategies that make the same greedy call share it.
        return request
    seed = int(digest_of([settings.seed, path, request.fingerprint()]), 16) % 2**31
    return request.model_copy(update={"seed": seed})


def with_shared_prompt(request: Request, reply: Reply) -> Reply:
    """Where a model does not say what calls share, samples of one prompt at least share that prompt."""
    if reply.shared:
        return reply
    prompt = request.model_dump(mode="json", include={"messages", "image_size", "enlarge", "start"})
    usage = reply.usage
    reading = Usage(images=usage.images, input_tokens=usage.input_tokens, image_tokens=usage.image_tokens)
    return reply.model_copy(update={"shared": {digest_of(prompt): reading}})
