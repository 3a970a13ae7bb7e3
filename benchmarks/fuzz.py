"""Fuzz the readers of other people's bytes, guided by coverage.

    make fuzz TARGET="NAME [--seconds 120]"

It stops at the first fault, and leaves the input in a `crash-…` file in the current folder.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import atheris

from benchmarks.fuzzing.mutation import with_a_value_changed


def mutate(data, largest, seed):
    changed = seed % 3 and with_a_value_changed(data, seed)
    return changed if changed and len(changed) <= largest else atheris.Mutate(data, largest)


def main():
    folder = Path(tempfile.mkdtemp(prefix="exarch-fuzz-"))
    os.environ.update(
        EXARCH_HOME=os.fspath(folder / "home"),
        EXARCH_OFFLINE="1",
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
    )
    with atheris.instrument_imports(include=["exarch"]):  # some of exarch is imported only when it is first used
        from benchmarks.fuzzing import files, responses, schemas

        seeds = responses.SEEDS | files.SEEDS | schemas.SEEDS
        targets = {target.__name__: target for target in seeds}
        parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
        parser.add_argument("target", choices=targets)
        parser.add_argument("--seconds", type=int, default=120)
        arguments = parser.parse_args()
        target = targets[arguments.target]
        (corpus := folder / "corpus").mkdir()
        for number, seed in enumerate(seeds[target]):
            (corpus / str(number)).write_bytes(seed)
            target(seed, folder)
    flags = [
        f"-max_total_time={arguments.seconds}",
        "-timeout=30",
        "-max_len=16384",
        "-print_final_stats=1",
        "-verbosity=0",
    ]
    atheris.Setup([sys.argv[0], os.fspath(corpus), *flags], lambda data: target(data, folder), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
