"""Generated items in the layouts of the four benchmarks of examples/visual-thoughts.toml, and a mock."""

import base64
import io
import json
import re
from itertools import count
from pathlib import Path

import PIL.Image
import pyarrow
import pyarrow.parquet

EXAMPLE = Path(__file__).parents[2] / "examples/visual-thoughts.toml"
OTHER_PART = "Never asked"


def png(number):
    file = io.BytesIO()
    PIL.Image.new("RGB", (32, 32), (number % 256, number // 256, 0)).save(file, "PNG")
    return file.getvalue()


def write_benchmarks(root, size):
    """`size` items for each part, with ids that do not give it away. The first option is right."""
    numbers = count()

    def write(name, content):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root / name

    def items(*parts, other=None):
        for place in range(size):
            for part in filter(None, (other, *parts)):
                number = next(numbers)
                yield number, part, OTHER_PART if part == other else f"Is {part} item {place} bright?"

    lines = ["Index,Question,Options,Correct Answer"]
    for number, _, question in items("mmvp"):
        write(f"mmvp/MMVP Images/{number + 1}.jpg", png(number))
        lines.append(f"{number + 1},{question},(a) Yes (b) No,(a)")
    write("mmvp/Questions.csv", "\n".join(lines))

    lines = []
    for number, kind, question in items("direct_attributes", "relative_position"):
        write(f"vstar/{kind}/sa_{number}.jpg", png(number))
        write(f"vstar/{kind}/sa_{number}.json", json.dumps({"question": question, "options": ["yes", "no"]}))
        row = {"image": f"{kind}/sa_{number}.jpg", "text": f"{question}\n(A) yes\n(B) no", "category": kind}
        lines.append(json.dumps(row | {"question_id": str(number), "label": "A"}))
    write("vstar/test_questions.jsonl", "\n".join(lines))

    topics = (f"{kind}-commonsense" for kind in ("physical", "social", "temporal"))
    rows = [
        {
            "id": f"physical-commonsense-{number}",
            "question": question,
            "choices": ["yes", "no"],
            "answer": "A",
        }
        | {"context": "", "rationale": "", "image": {"bytes": png(number), "path": None}, "split": "test"}
        | {"domain": "commonsense", "topic": topic, "category": "c"}
        for number, topic, question in items(*topics, other="social-science")
    ]
    for split, own in {"test": rows, "train": [row | {"question": OTHER_PART} for row in rows]}.items():
        path = write(f"m3cot/data/{split}-00000-of-00001.parquet", b"")
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(own), path)

    lines = []
    for number, kind, question in items("deletion", "selection", "update", other="creation"):
        write(f"comt/comt/images/{kind}/{number}.png", png(number))
        row = {"id": f"{kind}-{number}", "question": f"[IMAGE0] {question}", "option": ["yes", "no"]}
        lines.append(
            json.dumps(row | {"answer": "A", "image": {"IMAGE0": number}, "rationale": "", "type": kind})
        )
    write("comt/comt/data.jsonl", "\n".join(lines))


def mock(is_right):
    """A script for `MockServer`, which also paints. `is_right` takes the strategy, the part and the place."""

    def script(asked):
        if "images" in asked.path:
            return {"data": [{"b64_json": base64.b64encode(png(9999)).decode()}]}
        text = asked.text
        part, place = re.search(r"Is (\S+) item (\d+)", text).groups()
        if "Plan edits" in text:
            return json.dumps({"actions": [{"tool": "zoom", "image": 1, "box": [0.1, 0.1, 0.6, 0.6]}]})
        if "Do not answer yet" in text:
            return '{"objects": ["GRAPH"]}' if "JSON" in text else f"CAPTION of {part} {place}"
        signs = {"GRAPH": "scene-graph", "CAPTION": "caption", "was generated": "imagine"}
        otherwise = "edit" if len(asked.image_urls) > 1 else "cot"
        strategy = next((name for sign, name in signs.items() if sign in text), otherwise)
        return "Answer: A" if is_right(strategy, part, int(place)) else "Answer: B"

    return script
