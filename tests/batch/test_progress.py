import io
import sys

import nbclient
import nbformat

import exarch
from exarch.batch.run import progress
from exarch.batch.run.progress import Progress
from tests.support.batches import failing, priced
from tests.support.vendor import KEY, MODEL, failure


def test_the_line_holds_every_figure():
    line = str(Progress(2000, 1190, 10, exarch.Usage(5, 5, cost=1.5), 8, 1.8e9, 60))
    assert line.startswith("1,200/2,000 rows · 10 failed · 8.0/s · 2m 40s left · $1.5000 · held until 2027-01-1")
    assert str(Progress(2, 1, 0, exarch.Usage(10, 5), None, None, 0)) == "1/2 rows · 0 failed · 10 in · 5 out"


def test_a_resumed_run_counts_earlier_rows_and_shows_a_hold(provider, vendor, clock, tmp_path):
    vendor.default = failing({"b": failure(400), "c": failure(429, headers={"retry-after": "3600"})}, priced(1))
    provider.map(["a"], out=tmp_path / "out.jsonl")
    seen = []
    provider.map(
        ["a", "b", "c"], out=tmp_path / "out.jsonl", progress=seen.append, concurrency=1, wait=False, clock=clock
    )
    assert [(shown.done, shown.failed, shown.usage.cost) for shown in (seen[0], seen[-1])] == [(1, 0, 1), (1, 1, 1)]
    assert 3500 < seen[-1].held_for <= 3600


def test_plain_lines_are_occasional(provider, capsys, monkeypatch):
    provider.map(["a"])
    monkeypatch.setattr(progress, "FIRST_LINE_AFTER", 0)
    provider.map(["a"], progress=False)
    provider.map(["a", "b"])
    assert tuple(capsys.readouterr()) == ("", "0/2 rows · 0 failed · $0.0000\n")


def test_a_terminal_gets_a_bar(provider, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    provider.map(["a", "b"])
    assert "━" in terminal.getvalue()
    assert "2/2 rows" in terminal.getvalue()


def test_a_notebook_gets_one_bar_and_a_table(vendor):
    cell = f"import exarch\nexarch.connect({MODEL!r}, url={vendor.url!r}, key={KEY!r}).map(['a', 'b'])"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    nbclient.NotebookClient(notebook, timeout=120).execute()
    bar, table = (shown["data"]["text/html"] for shown in notebook.cells[0].outputs if "data" in shown)
    assert '<progress value="2" max="2"' in bar
    assert table.count("Hello there.") == 2
