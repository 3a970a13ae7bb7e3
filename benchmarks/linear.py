"""Whether large replies and requests cost linear time: each is run at a tenth of its size, and at its whole size.

    python -m benchmarks.linear [--rounds N]

The exit status is 1 if ten times the size costs more than 30 times the CPU. A square law would cost 100 times. The
margin is for memory: the allocator reuses small buffers, but gets large ones afresh from the kernel.
"""

import argparse
import sys
import time
from contextlib import contextmanager

from jupyter_client.manager import start_new_kernel

from benchmarks.rig.ours import Exarch
from benchmarks.rig.report import WIRES, table
from benchmarks.rig.server import MODELS, serving
from benchmarks.rig.work import call_in_fragments, check, image, prompt, prose, words
from tests.support.wires import Turn

MOST_GROWTH = 30
_IN_A_CELL = """
began = time.process_time()
reply = provider.ask("Tell me a long story")
print(time.process_time() - began, len(reply.text))
"""


def _timed(call, turn):
    began = time.process_time()
    heard = call()
    seconds = time.process_time() - began
    check(heard, turn)
    return seconds


def _reply(turn, client):
    return turn, lambda: _timed(lambda: client.complete(prompt()), turn)


def _attachment(size, client):
    turn, picture = Turn(words(5)), image(size)
    return turn, lambda: _timed(lambda: client.ask_about(prompt(), picture), turn)


def _in_notebook(count, run_cell):
    turn = Turn(words(count))

    def run():
        output, redraws = run_cell(_IN_A_CELL)
        seconds, length = output.split()
        assert redraws > 1 and int(length) == len("".join(turn.text))
        return float(seconds)

    return turn, run


@contextmanager
def _kernel():
    """A real Jupyter kernel, as a function from a cell's code to its output and the number of its redraws."""
    manager, kernel = start_new_kernel()

    def run_cell(code):
        messages = []
        reply = kernel.execute_interactive(code, output_hook=messages.append)["content"]
        assert reply["status"] == "ok", reply
        redraws = sum(message["msg_type"] == "update_display_data" for message in messages)
        return "".join(message["content"].get("text", "") for message in messages), redraws

    try:
        yield run_cell
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)


def _cases(client, run_cell):
    """Each takes the number of tenths, and gives the server's reply and a function that times one call."""
    return {
        "100,000 text deltas": lambda tenths: _reply(Turn(words(10_000 * tenths)), client),
        "100,000 reasoning deltas": lambda tenths: _reply(Turn(words(5), words(10_000 * tenths)), client),
        "10 MB of text in one delta": lambda tenths: _reply(Turn([prose(200_000 * tenths)]), client),
        "10 MB tool argument in 100,000 fragments": lambda tenths: _reply(
            call_in_fragments(10_000 * tenths, 20), client
        ),
        "20 MB attachment": lambda tenths: _attachment(2_000_000 * tenths, client),
        "100,000 deltas into a notebook": lambda tenths: _in_notebook(10_000 * tenths, run_cell),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rows, linear = {}, True
    with serving() as server:
        server.plain.enter()
        with _kernel() as run_cell:
            run_cell(f"import exarch, time; bureau = exarch.Bureau.open(services={server.plain.services!r})")
            for wire, (account, model) in MODELS.items():
                run_cell(f"provider = bureau.connect({model!r}, account={account!r})")
                for name, case in _cases(Exarch(server.plain, wire), run_cell).items():
                    costs = []
                    for turn, run in map(case, (1, 10)):
                        server.play(wire, [turn])
                        costs.append(min(run() for _ in range(options.rounds)))
                    rows.setdefault(name, [name]).append(f"{costs[1] * 1000:,.0f} ms, {costs[1] / costs[0]:.1f}x")
                    linear &= costs[1] <= MOST_GROWTH * costs[0]
    print(table(["CPU, and its growth from a tenth of the size", *WIRES.values()], rows.values()))
    return int(not linear)


if __name__ == "__main__":
    sys.exit(main())
