"""Circular evaluation (Liu et al., MMBench): each question is asked with its options in every rotation."""

from collections.abc import Iterator

from mindseye.core.problem import Example


def rotations(example: Example) -> Iterator[Example]:
    """They form a group. The first is the item as it was, so a run of it is not paid for again."""
    choices, letters = example.problem.choices, example.problem.letters
    group = example.group or f"rotations of {example.id}"
    yield example.model_copy(update={"group": group})
    for turn in range(1, len(choices)):
        moved = dict(zip(letters[turn:] + letters[:turn], letters, strict=True))
        yield example.model_copy(
            update={
                "id": f"{example.id}/rotation-{turn}",
                "problem": example.problem.model_copy(update={"choices": choices[turn:] + choices[:turn]}),
                "answer": moved.get(example.answer or ""),
                "also_accepted": tuple(moved[letter] for letter in example.also_accepted),
                "group": group,
            }
        )
