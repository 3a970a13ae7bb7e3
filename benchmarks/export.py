"""Reading a batch's input and exporting its results, beside pandas doing the same.

python -m benchmarks.export [ROWS…]

Each cell is a process of its own: its CPU seconds with imports, and its peak memory. pandas reads a table and fills
the template; or reads the output's lines, flattens them and writes them.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

TEMPLATE = "Code this survey answer: {answer}"
WORDS = ["rent", "prices", "waiting", "hospital", "bus", "late", "café", "too", "high,", "the", "and", "never"]
READERS = {"csv": "read_csv", "jsonl": "read_json", "xlsx": "read_excel", "parquet": "read_parquet"}
WRITERS = {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}

OUR_READ = """
from pathlib import Path
from exarch.batch.inputs.planning import plan_rows
plan_rows(Path("rows.{kind}"), {template!r})
"""
THEIR_READ = """
import pandas
frame = pandas.{reader}("rows.{kind}", **({{"lines": True}} if "{kind}" == "jsonl" else {{}}))
[{template!r}.format(**row) for row in frame.to_dict("records")]
"""
OUR_EXPORT = """
import exarch
exarch.load("labels.jsonl").export("ours.{kind}")
"""
THEIR_EXPORT = """
import json, pandas
lines = [json.loads(line) for line in open("labels.jsonl", encoding="utf-8")]
kept = ("input", "value", "text", "stop_reason", "error", "served_model", "line")
spent = ("input", "output", "cost")
rows = [{{key: line.get(key) for key in kept}} | {{"usage": {{key: line["usage"][key] for key in spent}}}}
        for line in lines]
pandas.json_normalize(rows).{writer}("theirs.{kind}", index=False)
"""


def prepare(count):
    import pandas

    from exarch.testing import scripted

    draw = random.Random(count)
    rows = [
        {"id": row, "age": draw.randint(18, 90), "answer": " ".join(draw.choices(WORDS, k=draw.randint(3, 40)))}
        for row in range(count)
    ]
    frame = pandas.DataFrame(rows)
    frame.to_json("rows.jsonl", orient="records", lines=True)
    for kind, writer in WRITERS.items():
        getattr(frame, writer)(f"rows.{kind}", index=False)
    answer = json.dumps({"topic": "prices", "urgent": False, "place": {"town": "Ely"}})
    run = scripted(then=lambda _: answer).map(Path("rows.csv"), TEMPLATE, schema={"type": "object"}, progress=False)
    with open("labels.jsonl", "wb") as file:
        file.writelines(run.lines())


def measured(program, folder):
    child = subprocess.Popen([sys.executable, "-c", program], cwd=folder)
    _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"This failed:\n{program}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main(counts):
    os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)
    print("| Task | Rows | exarch, s | pandas, s | Ratio | exarch, MB | pandas, MB |\n|---|---|---|---|---|---|---|")
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            measured(f"from benchmarks.export import prepare; prepare({count})", folder)
            tasks = [("Read", kind, OUR_READ, THEIR_READ) for kind in READERS]
            for task, kind, *programs in tasks + [
                ("Load and export", kind, OUR_EXPORT, THEIR_EXPORT) for kind in WRITERS
            ]:
                names = {"kind": kind, "template": TEMPLATE, "reader": READERS[kind], "writer": WRITERS.get(kind)}
                (ours, our_peak), (theirs, peak) = (measured(program.format(**names), folder) for program in programs)
                figures = f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {our_peak:.0f} | {peak:.0f}"
                print(f"| {task} {kind} | {count:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [200, 50_000, 200_000])
