import pytest

import exarch
from tests.support.issuer import Issuer, Plan


@pytest.fixture
def issuer(clock):
    with Issuer(clock.now) as server:
        yield server
        server.release.set()


@pytest.fixture
def plan(issuer):
    with Plan(issuer) as server:
        yield server


@pytest.fixture
def bureau(addresses, plan, clock):
    return exarch.Bureau.open(services=addresses | plan.addresses, clock=clock)
