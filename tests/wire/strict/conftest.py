import pytest

from exarch import Bureau
from tests.support.asking import ONCE
from tests.support.vendor import KEY


@pytest.fixture
def service(vendor, clock):
    """Connects to `account/model` at the stand-in, which from then on keeps that account's rules."""
    bureaus = {}

    def connect(name, **options):
        account, _, model = name.partition("/")
        vendor.models, vendor.host = [{"id": model}], account
        if account == "chat":  # OpenAI's models on its older wire
            vendor.host = "openai"
            return vendor.connect("openai", model, bureau=Bureau.open(clock=clock), retry=ONCE, **options)
        if name not in bureaus:
            bureaus[name] = Bureau.open(services={account: vendor.url}, clock=clock)
        return bureaus[name].connect(model, account=account, key=KEY, retry=ONCE, **options)

    return connect
