import json
from pathlib import Path

import nbformat
import pandas
from nbclient import NotebookClient

import exarch
from tests.support.batches import prompt_of
from tests.support.vendor import MODEL
from tests.support.wires import Turn

NOTEBOOK = Path(__file__).parents[3] / "examples" / "survey.ipynb"


def coder(request):
    return Turn(
        json.dumps({"topic": "transport" if "bus" in prompt_of(request) else "other", "personal": True}), cost=0.5
    )


def test_the_survey_notebook_goes_from_a_sheet_to_a_chart(vendor, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    vendor.declare(home)
    vendor.default = coder
    exarch.Bureau.open().remember(exarch.Choice("lab", MODEL))
    cells = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=150).execute().cells
    assert "Estimate for all 9 rows, from 3" in str(cells[5].outputs)
    assert "image/png" in cells[-1].outputs[-1].data
    coded = pandas.read_excel("coded.xlsx")
    assert coded[coded.topic == "transport"].id.tolist() == [104]
    assert (len(coded), len(vendor.posts)) == (11, 9)
