"""What a new process costs: the import, each command, and the whole life of a script that asks one question.

    python -m benchmarks.startup [--only imports|commands|cold] [--wire WIRE] [--rounds N]

Each program runs once untimed, so that its bytecode and listings are cached, and then they take turns. A first run
starts with no request templates on disk. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.rig import first_delta
from benchmarks.rig.peers import litellm_address
from benchmarks.rig.report import WIRES, table
from benchmarks.rig.server import KEY, MODELS, serving
from tests.support import launcher
from tests.support.wires import Turn

TEXT = "Scattering."
IMPORT_TARGET, COMMAND_TARGET, SHARE_OF_SDK = 0.05, 0.3, 0.5


@dataclass
class Program:
    command: list[str]
    expected: str = ""
    """Its output holds this."""
    given: str = ""
    status: int = 0
    first_run: bool = False


@dataclass
class Cost:
    whole: float
    cpu: float
    megabytes: float


def run(program, site):
    environment = site.environment() | {launcher.VARIABLE: json.dumps(site.services)}
    if program.first_run:
        shutil.rmtree(Path(site.home, "cache", "requests"), ignore_errors=True)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    began = time.perf_counter()
    with subprocess.Popen(program.command, env=environment, cwd=site.home, **pipes) as process:
        process.stdin.write(program.given.encode())
        process.stdin.close()
        output = process.stdout.read() + process.stderr.read()
        _, status, used = os.wait4(process.pid, 0)
        whole = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == program.status and program.expected in output.decode(), output.decode()
    return Cost(whole, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def medians(programs, site, rounds):
    samples = [{name: run(program, site) for name, program in programs.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Cost(*map(statistics.median, zip(*(vars(sample[name]).values() for sample in samples), strict=True)))
        for name in programs
    }


def _python(code, expected="", **more):
    return Program([sys.executable, "-c", code], expected, **more)


def _exarch(arguments, expected="", **more):
    return Program([*launcher.PROGRAM, *arguments.split()], expected, **more)


def imports(server, rounds):
    programs = {"pass": _python("pass")} | {
        code: _python(code) for code in ("import exarch", "import exarch; exarch.connect", "import openai")
    }
    costs = medians(programs, server.plain, rounds)
    bare = costs.pop("pass").whole
    rows = [[f"`{code}`", f"{(cost.whole - bare) * 1000:.0f}"] for code, cost in costs.items()]
    print(table(["Statement", f"ms beyond Python's own {bare * 1000:.0f}"], rows))
    return costs["import exarch"].whole - bare < IMPORT_TARGET


def commands(server, rounds):
    account, model = MODELS["anthropic"]
    server.play("anthropic", [Turn(TEXT)])
    Path(server.plain.home, "rows.txt").write_text("".join(f"Row {number}\n" for number in range(100)))
    batch = f"batch rows.txt -p {account} -m {model} -t {{text}} -q"
    light = {
        "--help": _exarch("--help", "Usage"),
        "providers": _exarch("providers", account),
        "providers add": _exarch(f"providers add lab {server.plain.origin}/lab/v1"),
        "providers set-key": _exarch("providers set-key lab", given=KEY),
        "providers forget-key": _exarch("providers forget-key lab"),
        "providers remove": _exarch("providers remove lab"),
        "models": _exarch("models", model),
        "models --fresh": _exarch("models --fresh", model),
        "use": _exarch(f"use {model}"),
        "limits": _exarch("limits", "openrouter"),
        "logout": _exarch("logout", "signed in", status=2),
        "batch --dry-run": _exarch(f"{batch} --dry-run", "Row 0"),
    }
    calling = {
        "ask": _exarch(f"ask -p {account} -m {model} Why?", TEXT),
        "batch": _exarch(f"{batch} --out out.jsonl --restart"),
    }
    costs = medians(light | calling, server.plain, rounds)
    rows = [[f"`exarch {name}`", f"{c.whole * 1000:,.0f}", f"{c.cpu * 1000:,.0f}"] for name, c in costs.items()]
    print(table(["Command", "ms", "CPU ms"], rows))
    return all(costs[name].whole < COMMAND_TARGET for name in light)


def cold(server, rounds, wires):
    site, rows, met = server.secure, [], True
    for wire in wires:
        account, model = MODELS[wire]
        server.play(wire, [Turn(TEXT)])
        url = site.services[account]
        facts = {"services": site.services, "account": account, "model": model, "url": url}
        facts |= {"root": url.removesuffix("/v1"), "litellm": litellm_address(wire, url)}
        script = first_delta.EXARCH.format(**facts)
        programs = {
            "First run": _python(script, TEXT, first_run=True),
            "Later runs": _python(script, TEXT),
            "`exarch ask`": _exarch(f"ask -p {account} -m {model} Why?", TEXT),
            "SDK": _python(first_delta.SDKS[wire].format(**facts), TEXT),
            "`litellm.completion`": _python(first_delta.LITELLM.format(**facts), TEXT),
        }
        costs = medians(programs, site, rounds)
        sdk, ours = costs["SDK"], (costs["Later runs"], costs["`exarch ask`"])
        cells = (f"{cost.whole:.2f} s, {cost.megabytes:.0f} MB" for cost in costs.values())
        shares = (
            " / ".join(f"{getattr(sdk, by) / getattr(cost, by):.1f}x" for cost in ours) for by in ("whole", "cpu")
        )
        rows.append([WIRES[wire], *cells, *shares])
        print(*rows[-1], sep=" | ", file=sys.stderr)
        met &= all(cost.whole <= SHARE_OF_SDK * sdk.whole and cost.megabytes < sdk.megabytes for cost in ours)
    print(table(["Start to exit, peak memory", *programs, "SDK ÷ script / command", "The same in CPU"], rows))
    return met


def main():
    parts = {"imports": imports, "commands": commands, "cold": lambda *given: cold(*given, options.wire or MODELS)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--wire", action="append", choices=MODELS, help="for the cold start")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    met = True
    with serving() as server:
        for name in options.only or parts:
            met &= parts[name](server, options.rounds)
            print(flush=True)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
