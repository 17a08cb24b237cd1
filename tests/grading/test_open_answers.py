import asyncio
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindseye.core.problem import Example, Problem
from mindseye.core.trace import Answer, Trace
from mindseye.grading import Grader, normal_form


def read(reply, question=""):
    return normal_form(reply, Problem(question=question))


def right(reply, gold, question="", **fields):
    example = Example(id="1", problem=Problem(question=question), answer=gold, **fields)
    return asyncio.run(Grader().grade(example, Trace(answer=Answer(text=reply)))).correct


SAME = {
    "4004": [
        *(
            "4004.",
            "The number is 4004",
            "The sign reads 4004.",
            'The sign says "4004".',
            "4,004",
            "**4004**",
            "#4004",
        ),
        *("4004.0", "Number 4004", "It's 4004!", "$4,004", "I can see 4004 on the sign.", '{"answer": 4004}'),
        *("The number on sign 2 is 4004.", "The sign reads 4004. It hangs on a wall.", "x = 4000 + 4 = 4004"),
        *(
            "4004\n\nI read 2 signs and took the larger.",
            "4004 is the answer.",
            "4.004e3",
            r"4.004 \times 10^{3}",
        ),
        *(
            "It is 4004, not 4040.",
            "The answer is 12. No, wait. The answer is 4004.",
            "The sign displays the number 4004.",
        ),
        "There are 4000 on the left. There are 4 on the right. Therefore, there are 4004 in all.",
        "Add 4000 and 4.\n#### 4004",
        "4004 is the number on the sign.",
        "The final answer is $4004$. I hope it is correct.",
        "Answer: 4004\nThe 4000 is correct, plus 4. This is the answer. The answer is based on the sign.",
        "Step 1: 2*2=4\nStep 2: 4000+4=4004\nThe area is 4004.",
        "The answer is 4004, obtained by adding 4000 and 4.",
        "The number on the sign is 4004 and it is red.",
        r"\boxed{4\,004} The answer is an even number.",
    ],
    "3": [
        "three",
        "Three.",
        "There are three cats.",
        "3 cats",
        "Answer: 3 (two black)",
        "I count 3 cats.",
        "+3",
        "about 3",
    ],
    "121": ["one hundred and twenty-one"],
    "2000000": ["2 million", "two million people"],
    "0.5": ["1/2", r"\frac{1}{2}", r"$\dfrac12$", ".5", "0.50", "½", r"\(\boxed{\frac{2}{4}}\)"],
    "1.5": ["1 1/2", "1½", r"1\frac{1}{2}", "1.5 m", r"1.5 \text{ cm}^2", "1.5cm²", "1.5%", r"1.5^\circ"],
    "-7": ["−7", "minus seven", "Answer: -7", "The answer is -7."],
    "1/3": [r"\frac{1}{3}", "2/6"],
    "yes": [
        "Yes",
        "yes.",
        "Yes, there is a cycle.",
        "True",
        "Yes. Node 1 leads to node 2.",
        "The answer is yes.",
    ],
    "no": ["No!", "No, it is not.", "The statement is false.", "Answer: No", "The cat is not there, so no."],
    "table": [
        "Table.",
        "a table",
        "The largest object is a table.",
        "It is the table, which is brown.",
        "Answer: TABLE",
    ],
    "garbage bin": ["garbage_bin", "Garbage-bin"],
    "st louis": ["St. Louis", "Answer: St. Louis"],
    "cafe": ["Café"],
    "route 66": ["Route 66"],
    "3:30 pm": ["3:30 PM", "It is 3:30 p.m."],
    r"2\sqrt{3}": ["2√3", "2 sqrt(3)", r"$2 \sqrt{3}$", r"The side is $2\sqrt3$."],
    "(3,-4)": ["(3, -4)", r"\left(3, -4\right)", "The point is (3, −4)."],
    "5^2": ["5²", "5**2", "5^{2}"],
    "0 2 5": ["0,2,5", "0, 2, 5", "0 -> 2 -> 5"],
}


@pytest.mark.parametrize(("answer", "reply"), [(answer, reply) for answer in SAME for reply in SAME[answer]])
def test_equal_answers_are_equal_text(answer, reply):
    assert read(reply) == answer
    assert read(answer) == answer


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "",
            "...",
            "I cannot read the sign.",
            "I don't know",
            "3 or 4",
            "The answer is 3 or 4.",
            "It is not 3.",
        ),
        *("It is between 3 and 5.", "Is it 3?", "There are more than 3 cats.", r"\boxed{0 or 2}"),
        "There are 3 on the left. There are 2 on the right.",
        "I see 3 shapes. However, it is impossible to determine the area.",
        "The answer cannot be determined from the 2 images.",
    ],
)
def test_no_clear_answer(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        ("What is the largest object?", "A table is the largest object.", "table"),
        ("What colour is the car?", "The car is red. It stands by a wall.", "red"),
        ("What colour is the car?", "The car in lane 2 is red.", "red"),
        ("How many cats are there?", "There is one cat.", "1"),
        ("How many cats are there?", "There are 3 cats in the image. Two of them sleep.", "3"),
        ("How many objects are there?", "Three.", "3"),
        ("What is the number on the object?", "The number is 12.", "12"),
    ],
)
def test_the_question_tells_which_words_are_the_answer(question, reply, answer):
    assert read(reply, question) == answer


@pytest.mark.parametrize(
    ("reply", "gold", "fields", "correct"),
    [
        ("40", "4", {}, False),
        ("-4", "4", {}, False),
        ("4x", "4", {}, False),
        ("two thirds", "2", {}, False),
        ("3.14", "3.1416", {}, False),
        ("3.14159", "3.14", {"precision": 2}, True),
        ("3.146", "3.14", {"precision": 2}, False),
        ("2.5", "3", {"precision": 0}, True),
        ("1.005", "1.01", {"precision": 2}, True),
        ("0.333333", "1/3", {}, True),
        ("0.33", "1/3", {}, False),
        ("1e-9", "2e-9", {}, False),
        ("0.3", "0.30000000000000004", {}, True),
        ("12345678901234567891", "12345678901234567890", {}, False),
        ("50 cm", "50", {"unit": "cm"}, True),
        ("0.5 metres", "50", {"unit": "cm"}, True),
        ("50 m", "50", {"unit": "cm"}, False),
        ("50 kg", "50 cm", {}, False),
        ("1 square meter", "10000 cm^2", {}, True),
        ("50", "50 cm", {}, True),
        ("30 degrees", "30", {"unit": "°C"}, True),
        ("3.2 million", "3.2", {"unit": "million dollars"}, True),
        ("50%", "0.5", {}, True),
        ("50", "50%", {}, True),
        ("2 dogs", "2 cats", {}, False),
        ("Wagon 16", "16", {}, True),
        ("Highway 66", "Route 66", {}, False),
        ("3 pm", "3 am", {}, False),
        ("2:20", "1:10", {}, False),
        ("2020-05-01", "2020-01-05", {}, False),
        ("1, 2", "12", {}, False),
        ("book shelf", "bookshelf", {}, True),
        ("not a table", "table", {}, False),
        ("a table or a chair", "table", {}, False),
        ("couch", "sofa", {"also_accepted": ("settee", "couch")}, True),
        ("No", "Yes, there is a cycle in this graph.", {}, False),
        ("yes", "Yes, there is a cycle in this graph.", {}, True),
        ("7", "The maximum flow from node 2 to node 4 is 7.", {}, True),
        ("Life is good", "Life is good", {}, True),
        ("Food is good", "Life is good", {}, False),
        ("No parking", "no", {}, False),
        ("Answer: I don't know", "I don't know", {}, True),
        ("C++", "C", {}, False),
        (r"\boxed{\frac{\sqrt{2}}{2}}", r"\frac{1}{\sqrt{2}}", {}, True),
        ("(x+1)^2", "x^2+2x+1", {}, True),
        ("(x+1)^2", "x^2+1", {}, False),
        ("(-4, 3)", "(3,-4)", {}, False),
        ("2^10", "1024", {}, True),
        ("2π", "6.28", {"precision": 2}, True),
        ("2π", "6.28", {}, False),
    ],
)
def test_matching(reply, gold, fields, correct):
    assert right(reply, gold, **fields) is correct


@given(st.fractions(min_value=-(10**6), max_value=10**6, max_denominator=1000))
def test_a_number_survives_any_way_of_writing_it(value):
    top, bottom = value.numerator, value.denominator
    [answer] = {read(f"Answer: {2 * top}/{2 * bottom}."), read(rf"So $\boxed{{\frac{{{top}}}{{{bottom}}}}}$")}
    assert Fraction(answer) == value
    assert read(answer) == answer


PIECES = [
    "1",
    "0",
    "/",
    ".",
    ",",
    "e",
    "-",
    " ",
    "\n",
    "is ",
    "=",
    r"\frac",
    "{",
    "}",
    "cm",
    "ſix",
    "^",
    '"',
    "one",
    "%",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_reply_gives_text_or_nothing(reply):
    assert read(reply, "What colour is it?") != ""
    assert read(reply) != ""
