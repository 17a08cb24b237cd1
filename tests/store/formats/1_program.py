"""A user's program for the first release, which wrote `1-unfinished` with it. Never edit either."""

import sys
from dataclasses import dataclass

import PIL.Image

import mindseye
from mindseye import Box, Image, Reply, ToolResult, Usage


class Parrot:
    abilities = frozenset({"confidence"})
    concurrency = 1

    def __init__(self):
        self.settings = {"model": "parrot"}
        self.prompts = []

    async def generate(self, request):
        prompt = request.messages[-1].parts[-1]
        self.prompts.append(prompt)
        text = '{"actions": [{"tool": "tile"}]}' if "Plan edits" in prompt else "Answer: red"
        read = 100 * len(request.images) * (request.image_size // 64) + len(prompt.split())
        return Reply(
            text=text, confidence=0.5, usage=Usage(calls=1, input_tokens=read, output_tokens=90, flops=None)
        )


def detect(image: Image, objects: list[str], min_score: float = 0, draw: bool = True) -> ToolResult:
    """Find the middle."""
    return ToolResult(regions=(Box(image=image.digest, left=0.4, top=0.4, right=0.6, bottom=0.6),))


@dataclass(frozen=True)
class Corner:
    tools = ("zoom",)
    needs_abilities = ("confidence",)

    async def __call__(self, problem, session):
        crop = await session.use("zoom", problem.images[0], box=[0, 0, 0.5, 0.5])
        thought = session.note(mindseye.Thought(kind="corner", text="A corner.", images=crop.images))
        return await session.answer(problem, [thought])


def run(out, limit, model, more=()):
    data = [
        {
            "id": colour,
            "question": "Which colour?",
            "images": [PIL.Image.new("RGB", (96, 64), colour)],
            "answer": colour,
            "boxes": [[40, 28, 50, 36]],
        }
        for colour in ("red", "blue", "green")
    ]
    return mindseye.evaluate(
        data,
        model=model,
        strategies=["direct,caption,caption:blank,edit,adaptive,checkpoint(max_steps=1)", Corner(), *more],
        tools=[detect],
        out=out,
        limit=limit,
        controls=True,
        max_samples=4,
        image_size=64,
        segmenter="./none/",
        depth_model="./none/",
        progress=False,
    )


if __name__ == "__main__":
    print(run(sys.argv[1], 2, Parrot()))
