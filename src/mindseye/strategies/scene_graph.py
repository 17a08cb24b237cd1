"""A visual thought in structured language."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveInt

from mindseye.core.problem import Problem
from mindseye.core.record import Record
from mindseye.core.trace import Answer
from mindseye.session import Session

WRITE_GRAPH = (
    "Do not answer yet. Write a scene graph of the image as JSON, keeping to what bears on the question. "
    'Give "objects", each with a "name" and a list of "attributes", '
    'and "relations", each with a "subject", a "relation" and an "object".'
)

# The bounds stop a small model from spending its whole limit on one endless string or list.
Phrase = Annotated[str, Field(pattern=r'^[^"\\{}\[\]\x00-\x1f]{1,40}$')]


class SceneObject(Record):
    name: Phrase
    attributes: list[Phrase] = Field(max_length=3)


class Relation(Record):
    subject: Phrase
    relation: Phrase
    object: Phrase


class Graph(Record):
    objects: list[SceneObject] = Field(min_length=1, max_length=8)
    relations: list[Relation] = Field(max_length=8)


GRAPH_SCHEMA = Graph.model_json_schema()


@dataclass(frozen=True)
class SceneGraph:
    """List objects, attributes and relations as JSON, then reason from them (S-LANG)."""

    max_tokens: PositiveInt | None = None

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        graph = await session.think(
            problem, WRITE_GRAPH, kind="scene-graph", max_tokens=self.max_tokens, schema=GRAPH_SCHEMA
        )
        return await session.answer(problem, [graph])
