import pytest
from hypothesis import settings

from tests.osm_server import server as server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of networks and downloads. The compiled kernels stay where they are."""
    for module in "cache", "downloads":
        monkeypatch.setattr(f"roadnets.{module}.cache_folder", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"
