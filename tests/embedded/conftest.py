import pytest


@pytest.fixture(autouse=True)
def shared_model(home, tmp_path_factory):
    """Each test has a home of its own, but the model is converted only once."""
    (models := tmp_path_factory.getbasetemp() / "models").mkdir(exist_ok=True)
    (home / "cache").mkdir()
    (home / "cache" / "models").symlink_to(models)
