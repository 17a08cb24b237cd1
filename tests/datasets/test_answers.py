import json
from contextlib import suppress
from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindseye.datasets import Gold, parse_choices, resolve_answer, resolve_answers
from mindseye.errors import InputError

PETS = ("cat", "dog", "a bird")


@pytest.mark.parametrize(
    "cell",
    [
        list(PETS),
        ["cat", "dog", "a bird", None, ""],
        ["A. cat", "B. dog", "C. a bird"],
        {"B": "dog", "A": "cat", "C": "a bird"},
        {"text": list(PETS), "label": ["A", "B", "C"]},
        '["cat", "dog", "a bird"]',
        "['cat', 'dog', 'a bird']",
        "['cat' 'dog'\n 'a bird']",
        "[“cat”, “dog”, “a bird”]",
        "[cat, dog, a bird]",
        "(a) cat (b) dog (c) a bird",
        "A. cat\nB. dog\nC. a bird",
        "A) cat, B) dog, C) a bird",
        "cat|dog|a bird",
        "cat; dog; a bird",
        "cat, dog, a bird",
        "cat\ndog\n\na bird",
    ],
)
def test_options_however_they_are_written(cell):
    assert parse_choices(cell) == PETS


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("1,000, 2,000", ("1,000", "2,000")),
        ("|x| | x", ("|x|", "x")),
        ("(A) x\n(B) like (C)\n(C) z", ("x", "like (C)", "z")),
        (["A", "B"], ("A", "B")),
        (["x", None, "z"], ("x", "", "z")),
        ([0, 1.0, 2.5], ("0", "1", "2.5")),
        ("[]", ()),
    ],
)
def test_options_that_are_easy_to_split_wrongly(cell, options):
    assert parse_choices(cell) == options


@pytest.mark.parametrize(
    "cell", ["cat", '["cat", "dog"', "(1, 2), (3, 4), x", "1,000,2,000", list(range(27))]
)
def test_unclear_options_are_refused(cell):
    with pytest.raises(InputError):
        parse_choices(cell)


@pytest.mark.parametrize("answer", ["B", "b", "(B)", "B.", "Option B", "B. dog", "(b) Dog", "dog", " DOG. "])
def test_an_answer_however_it_is_written(answer):
    assert resolve_answer(answer, PETS) == "B"


def test_text_that_starts_like_a_letter_or_is_of_another_type():
    assert resolve_answer("a bird", PETS) == "C"
    assert resolve_answer(False, ("Yes", "No")) == "B"
    assert resolve_answer(20, ("10.0", "20.0")) == "B"


@pytest.mark.parametrize("answer", ["D", "fish", "B. cat", 4, -1])
def test_an_answer_that_is_no_option_is_refused(answer):
    with pytest.raises(InputError, match="not one of the options"):
        resolve_answer(answer, PETS)


@pytest.mark.parametrize(
    ("answer", "choices", "settled"),
    [
        (1, PETS, {"index0": "B", "index1": "A"}),
        ("2", ("2", "3", "4"), {"text": "A", "index0": "C", "index1": "B"}),
        ("A", ("B", "A"), {"letter": "A", "text": "B"}),
    ],
)
def test_an_ambiguous_answer_names_the_flag_that_settles_it(answer, choices, settled):
    with pytest.raises(InputError, match="ambiguous") as raised:
        resolve_answer(answer, choices)
    for answer_format, letter in settled.items():
        assert f"--answer-format {answer_format}" in str(raised.value)
        assert resolve_answer(answer, choices, answer_format) == letter


def test_a_clear_answer_settles_the_others():
    assert resolve_answers([Gold(1, PETS), Gold(0, PETS), Gold("dog", PETS)]) == ["B", "A", "B"]
    assert resolve_answers([Gold(1, PETS)], later=[Gold(3, PETS)]) == ["A"]
    assert resolve_answers([Gold(2, ("2", "3")), Gold(9, ("8", "9"))]) == ["A", "B"]


def test_numbers_that_count_in_two_ways_name_both_lines():
    with pytest.raises(InputError, match=r"line 9.*counting from 1.*line 2"):
        resolve_answers([Gold(0, PETS, "line 2"), Gold(3, PETS, "line 9")])


numeric_options = st.lists(st.integers(0, 6).map(str), min_size=2, max_size=5, unique=True)


@given(st.lists(st.tuples(numeric_options, st.integers(0, 99)), min_size=1, max_size=6), st.integers(0, 3))
def test_a_consistent_file_is_read_rightly_or_refused(items, style):
    golds, letters = [], []
    for options, pick in items:
        at = pick % len(options)
        letters.append(ascii_uppercase[at])
        golds.append(Gold([letters[-1], options[at], at, at + 1][style], options))
    try:
        assert resolve_answers(golds) == letters
    except InputError as error:
        assert "ambiguous" in str(error)


@given(st.lists(st.text("xy ,;|'\"[]\\", min_size=1).map(str.strip).filter(bool), min_size=2, max_size=5))
def test_a_written_list_is_read_back(options):
    assert parse_choices(json.dumps(options)) == parse_choices(repr(options)) == tuple(options)


@given(st.text("AaBb1 ().,|[]{}'\":\n"))
def test_nonsense_gives_options_or_a_message(cell):
    with suppress(InputError):
        assert len(parse_choices(cell)) != 1
