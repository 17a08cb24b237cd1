"""A visual thought that is a newly generated picture."""

from dataclasses import dataclass

from pydantic import PositiveInt

from mindseye.core.problem import Problem
from mindseye.core.record import digest_of
from mindseye.core.trace import Answer, Thought
from mindseye.session import Needs, Session

WRITE_PROMPT = (
    "Do not answer yet. An image generator will paint one picture to help you answer. Write its prompt: "
    "say what the picture shows, how it is laid out, and which details must be clear. "
    "Reply with the prompt alone."
)
PROMPT_START = "A clear picture of"
MADE_UP = "A picture that was generated to help with the question."


@dataclass(frozen=True)
class Imagine:
    """Write a prompt, have a generator paint it, and reason with both pictures (G-IMG)."""

    max_tokens: PositiveInt | None = None

    needs = Needs(tools=("generate",))

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        prompt = await session.think(
            problem, WRITE_PROMPT, kind="image-prompt", max_tokens=self.max_tokens, start=PROMPT_START
        )
        text = prompt.text or problem.question
        seed = int(digest_of([session.settings.seed, session.path, text]), 16) % 2**31
        painted = await session.use("generate", prompt=text, seed=seed)
        # The prompt is not shown, so that any gain is the picture's and not a caption's.
        picture = Thought(
            kind="imagined",
            text=MADE_UP,
            images=painted.images,
            parents=session.positions([prompt]),
            usage=painted.usage,
        )
        return await session.answer(problem, [session.note(picture)])
