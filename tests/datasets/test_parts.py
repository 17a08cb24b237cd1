import pytest

from mindseye.datasets import DataOptions, load
from mindseye.errors import InputError

ROWS = [
    {"question": f"Item {n}?", "choices": ["x", "y", "z"], "answer": answer, "category": kind, "Level": level}
    for n, (answer, kind, level) in enumerate([(0, "a", 1), (1, "B", 2), (2, "B", 1), (1, "a", 2)])
]


def part(name, source=ROWS, limit=None):
    return load(source, DataOptions(part=name), limit=limit)


def test_an_item_of_a_part_is_as_it_is_in_the_whole():
    """Only an item outside the part shows that the answers count from 0."""
    whole = load(ROWS).examples
    assert part("b").examples == whole[1:3]
    assert part("level = 2").examples == whole[1::2]
    assert part("a", whole).examples == whole[::3]
    assert part("level=2").name == "data (2)"


def test_the_limit_counts_the_part_s_items_and_other_images_are_not_opened(folder):
    path = folder.rows("q.jsonl", ROWS[0] | {"image": "gone.png"}, *ROWS[1:])
    assert [(len(one.examples), one.whole) for one in (part("B", path, n) for n in (1, 2))] == [
        (1, False),
        (2, True),
    ]


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("c", ROWS, "No item of data is in the part 'c'. Unknown category 'c'. Choose from: B, a."),
        ("level=3", ROWS, "Choose from: 1, 2."),
        ("levl=1", ROWS, "Did you mean 'level'"),
        ("a", [{"question": "Why?"}], "no category"),
        ("level=1", [{"question": "Why?", "level": None}], "is empty"),
        ("level=", ROWS, "COLUMN=VALUE"),
        ("", ROWS, "COLUMN=VALUE"),
        ("a", "demo", "no parts"),
    ],
)
def test_a_part_without_items_is_refused(name, rows, cause):
    with pytest.raises(InputError, match=cause):
        part(name, rows)
