"""The pytest plugin. It does nothing until a test asks for `exarch_cassette`."""

import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

_PASSED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("exarch").addoption(
        "--exarch-record",
        choices=("once", "all", "none"),
        default="once",
        help="Which exarch cassettes to record: those that are missing (once, the default), all, or none.",
    )
    parser.addini("exarch_cassettes", "The folder of exarch's cassettes, if not `cassettes` beside each test file.")


@pytest.fixture
def exarch_cassette(request: pytest.FixtureRequest) -> Iterator[Path]:
    """Record this test's calls to models once, and replay them from then on with no key and no network."""
    from exarch.testing.cassettes import use_cassette

    path, mode = _path(request), request.config.getoption("--exarch-record")
    # The recording of a test that failed, was skipped or was interrupted would replay that for ever.
    with use_cassette(path, mode, keep=lambda: request.node.stash.get(_PASSED, False)):
        yield path


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call":
        item.stash[_PASSED] = report.passed
    return report


def _path(request: pytest.FixtureRequest) -> Path:
    configured = request.config.getini("exarch_cassettes")
    folder = request.config.rootpath / configured if configured else request.path.parent / "cassettes"
    name = request.node.nodeid.partition("::")[2].replace("::", ".").replace("[", "-").removesuffix("]")
    if (safe := re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:100]) != name:
        safe += f"-{zlib.crc32(name.encode()):08x}"
    return folder / request.path.stem / f"{safe}.yaml"
