import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindseye.core.problem import Problem
from mindseye.grading import normal_form

DRINKS = ("a coffee", "green tea", "a smoothie", "tea")
TEN = tuple(f"thing {number}" for number in range(10))
MUSING = " At first A looks right, and (C) is tempting too, as option A and C share a colour." * 12


def pick(reply, choices=DRINKS):
    return normal_form(reply, Problem(question="Which?", choices=choices))


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "B",
            "b",
            "B.",
            "(B)",
            "(b)",
            "[B]",
            "B)",
            "**B**",
            "*B*",
            "`B`",
            '"B"',
            "<s> B",
            "\xa0B\n",
            "Ｂ",
            "（B）",
        ),
        *(
            "B<|im_end|>",
            "Assistant: B",
            "Option B",
            "B: green tea",
            "B - green tea",
            "B green tea",
            "b) green tea",
        ),
        *(
            "Answer: **B**",
            "**Answer:** B",
            "**Answer**: B",
            "ANSWER: b",
            "Answer:\n\nB",
            "### Answer\nB",
            "Answer - B",
        ),
        *(
            "The answer is B.",
            "the answer is (b)",
            "The answer is: B",
            "The answer is option B",
            "答案是B",
            "答案：B。",
        ),
        *(
            "The correct option is B because it is green.",
            "I choose B.",
            "I'd go with B",
            "It is B.",
            "I think it's B",
        ),
        *(
            "The answer to this question is B.",
            "The best choice would be:\n(B) green tea",
            "Option B is correct.",
        ),
        *(
            r"\boxed{B}",
            r"$\boxed{\text{(B)}}$",
            r"\boxed{\textbf{B}}",
            "<answer>B</answer>",
            '{"answer": "B"}',
        ),
        *(
            "Green tea",
            "green tea.",
            "The cup holds green tea.",
            "Answer: green tea",
            "B, because it is green.",
        ),
        "<|begin_of_box|>B<|end_of_box|>",
        "B is the answer." + MUSING,
        "B." + MUSING,
        "B\nThe cup is not a coffee, nor a smoothie.",
        "B\n\nWhy not the others:\nA. a coffee is brown\nC. a smoothie is thick",
        "The cup is small.\n\nB",
        "The cup is small. So it must be:\nB. green tea",
        "The cup is small.\n(B) green tea",
        "\\boxed{2A}\nAnswer: B",
        "Answer: B\n\\boxed{2A}",
        "The answer is A. Wait, the cup is green. Final answer: B",
        "The answer is B. If it were brown, the answer would be A.",
        "The answer is B, not A.",
        "The answer is not A. It is B.",
        "Answer: B. A is incorrect.",
        "(A) is wrong. (B) is correct.",
        "A is incorrect, and so is C. B is correct.",
        "<think>The answer is A.</think>B",
        "```json\n" + '{"why": "the answer is not A", "answer": "B"}' + "\n```",
        "Answer: B\nQuestion: Which is hot?\nAnswer: A",
        "A. a coffee: too dark\nB. green tea: fits\nC. a smoothie: too thick\nAnswer: B",
        "It is not a coffee but green tea.",
        "Green tea fits better than a smoothie. A smoothie would be thick.",
        "I cannot determine this for certain. Still, the answer is B.",
        "A cup of green tea.",
        *("Therefore, B.", "I would say B", "B is right.", "The answer is A. Wait, no: B is correct."),
        "The answer is B. Option A is the correct choice only for dark drinks.",
        "The answer is (B). The answer is based on the colour.",
        "Answer: B\nConfidence: 0.9",
    ],
)
def test_a_clear_choice_is_read(reply):
    assert pick(reply) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "",
            " ",
            "</s>",
            "E",
            "(Z)",
            "The answer is F.",
            "A or B",
            "A/B",
            "A, B",
            "(A) and (B)",
            "Answer: A, C",
            "AB",
        ),
        *("The answer is A or B.", "The answer is either (A) or (B).", "The answer is not B.", "Not (B)."),
        *(
            "I'm sorry, I can't help with that.",
            "I cannot answer.",
            "A cup stands on the table.",
            "I see a cup.",
        ),
        *(
            "The answer is unclear.",
            "None of the above.",
            "Answer: none of the above",
            "Answer:",
            "Is it (A)?",
        ),
        "As an AI, I cannot tell whether it is (A) a coffee.",
        "It may be a coffee or a smoothie.",
        "A. a coffee\nB. green tea\nC. a smoothie\nD. tea",
        "(A) a coffee (B) green tea (C) a smoothie (D) tea",
        "A\nB\nC\nD",
        "(A) green tea",
        "The answer is (A) a coffee for the left cup and (C) a smoothie for the right.",
        "<think>The answer is A.",
        "The answer is a matter of taste.",
        "Answer: A cup of milk",
        "It could be a smoothie, so I checked. \\boxed{milk}",
        "Vitamin C is good for you.",
    ],
)
def test_it_never_guesses(reply):
    assert pick(reply) is None


@pytest.mark.parametrize(
    ("choices", "reply", "letter"),
    [
        (DRINKS, "(C) a smoothie.</s>", "C"),
        (DRINKS, "Tea", "D"),
        (TEN, "The answer is D, as I showed", "D"),
        (TEN, "The answer is D, I think.", "D"),
        (TEN, "I think the answer is I.", "I"),
        (TEN, "I don't know.", None),
        (TEN, "Answer: I am not able to see it.", None),
        (("yes", "no"), "No, the cat is on the mat.", "B"),
        (("yes", "no"), "Yes, there is no doubt.", "A"),
        (("yes", "no"), "There is no way to be sure.", None),
        (("yes", "no"), "Yes or no", None),
        (("True", "False"), "The statement is false.", "B"),
        (("A is closer", "B is closer"), "Point B appears to be closer than point A.", "B"),
        (("A is closer", "B is closer"), "The answer is (B) is closer.", "B"),
        (("C", "A", "B"), "A", "A"),
        (("Ff", "ff", "FF"), "ff", "B"),
        (("2", "3", "12"), "There are three cats.", "B"),
        (("2", "3", "12"), "First 2 + 3 = 5. So the total is 12.", "C"),
        (("2", "3", "12"), r"\boxed{2\sqrt{3}}", None),
        (("2", "3", "12"), "2.5", None),
        (("2", "3", "12"), "-3", None),
        (("2", "3", "12"), "Take 3 from each, which leaves \\boxed{7}", None),
        ((r"$36 \mathrm{~cm}^{2}$", r"$45 \mathrm{~cm}^{2}$"), r"\boxed{45}", "B"),
        ((r"$\frac{1}{2}$", r"$2 \pi$"), "0.5", "A"),
        ((r"$\frac{1}{2}$", r"$2 \pi$"), "Answer: 2π", "B"),
        (("5 m", "5 cm"), "5 centimetres", "B"),
        (("5 m", "5 cm"), "5", None),
        (("1:2", "1:4"), r"\boxed{\frac{1}{4}}", "B"),
        (("red", "Cannot be determined"), "It cannot be determined.", "B"),
        (("red", "None of the above"), "Answer: None of the above", "B"),
        (("the answer is option B", "the answer is option A"), "(A) the answer is option B", "A"),
        (("Option B in the image", "Option A in the image"), "Option A in the image", "B"),
        (("same", "same", "other"), "same", None),
        (("", ""), "B", "B"),
    ],
)
def test_choices_of_other_shapes(choices, reply, letter):
    assert pick(reply, choices) == letter


PIECES = [
    "(A)",
    "B",
    "answer is ",
    "Answer:",
    r"\boxed{",
    "}",
    " ",
    "\n",
    ".",
    "or",
    "not",
    "1",
    "/",
    "0",
    "İ",
    "$",
    "tea",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join), st.data())
def test_any_reply_gives_a_letter_or_nothing(reply, data):
    choices = tuple(
        data.draw(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), min_size=2, max_size=4))
    )
    assert pick(reply, choices) in (*"ABCD"[: len(choices)], None)


@pytest.mark.parametrize(
    "piece", ["(A) ", "tea ", "answer is ", r"\boxed{", "*", "1,", "9", " ", "(", "A.\n", '"answer":']
)
def test_a_huge_reply_does_not_hang(piece):
    started = time.process_time()
    reply = piece * (1_000_000 // len(piece)) + "\n\nFinal answer: B"
    assert pick(reply) == "B"
    assert normal_form(reply, Problem(question="Which?")) == "b"
    assert pick(piece * 50_000) in ("A", "D", None)
    assert time.process_time() - started < 20
