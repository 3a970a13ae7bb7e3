"""Libraries that are built on litellm, each with litellm's `completion` and then with exarch's."""

import json
import os
from pathlib import Path

import pytest

from tests.support.command import run
from tests.support.vendor import failure
from tests.support.wires import Turn

pytestmark = pytest.mark.clients
PROGRAMS = Path(__file__).with_name("clients")
QUIET = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "LITELLM_MODE": "PRODUCTION",
    **dict.fromkeys(("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_BLOG_POSTS", "MSWEA_SILENT_STARTUP"), "True"),
    **dict.fromkeys(("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"), "1"),
}


def calling(name, /, **arguments):
    return Turn(calls=[(name, arguments)], model="claude-sonnet-4-5")


def shell(command, call_id):
    return Turn(calls=[("bash", {"command": command})], call_ids=[call_id], model="claude-sonnet-4-5")


CASES = {
    "instructor": (
        [
            calling(name, name="Ada", age=age)
            for name, age in (("Person", "old"), ("Person", 36), ("PartialPerson", 36), ("Person", 36))
        ],
        [36, 30, 36, 36],
    ),
    "smolagents": (
        [calling("tide", port="Oban"), calling("final_answer", answer="At six.")] * 2,
        ["At six.", "Oban: six", 30] * 2,
    ),
    "dspy": (["<answer>\nIn Oban\n</answer>"] * 3, ["In Oban", 15, *["In Oban"] * 3]),
    "mini_swe_agent": (
        [shell("echo hi", "one"), shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo hello", "two"), failure(401)],
        ["Submitted", "hello", 0.00021, 401],
    ),
}


@pytest.mark.parametrize("library", ["litellm", "exarch"])
@pytest.mark.parametrize("client", CASES)
def test_runs(vendor, gateway, tmp_path, client, library):
    answers, expected = CASES[client]
    vendor.answer(*answers).strict = library == "exarch"
    folders = dict.fromkeys(("DSPY_CACHEDIR", "MSWEA_GLOBAL_CONFIG_DIR", "HF_HOME"), str(tmp_path))
    python = os.environ["EXARCH_CLIENTS_PYTHON"]
    program = PROGRAMS / f"with_{client}.py"
    done = run(PROGRAMS / "run.py", library, program, program=[python], env=QUIET | folders, cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-1500:]
    assert json.loads(done.stdout.splitlines()[-1]) == expected
    assert len(vendor.posts) == len(answers)
    assert bool(vendor.gets) == (library == "exarch")  # only exarch reads the listing
