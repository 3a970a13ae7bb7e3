import pytest

from exarch.wire.reuse import adapter


@pytest.fixture(autouse=True)
def no_templates():
    adapter._templates.clear()
