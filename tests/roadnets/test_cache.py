import errno
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadnets
from roadnets import InputError
from roadnets.maps import extract_path
from roadnets.storage import ARRAYS


def files_in(cache):
    return sorted((cache / "networks").iterdir())


def test_the_cache_goes_by_content_not_by_name(cache, tmp_path, monkeypatch):
    path = shutil.copy(extract_path("helsinki"), tmp_path / "town.osm.pbf")
    helsinki = roadnets.load(path)
    shutil.copy(extract_path("kotka"), path)
    assert roadnets.load(path).road_count != helsinki.road_count
    monkeypatch.setattr("roadnets.loading._read_file", None)
    again = roadnets.load("helsinki")
    assert again.to_bytes() == helsinki.to_bytes()
    assert not any(getattr(again, name).flags.writeable for name in ARRAYS)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:5000], lambda b: b[:20000] + bytes(4096) + b[24096:]]
)
def test_a_damaged_cache_is_rebuilt(cache, damage):
    good = roadnets.load("kotka").to_bytes()
    (file,) = files_in(cache)
    file.write_bytes(damage(good))
    assert roadnets.load("kotka").to_bytes() == good == file.read_bytes()


def test_a_cache_that_cannot_be_made_is_not_fatal(cache):
    cache.write_text("a file in the way")
    assert roadnets.load("kotka").road_count == 381


def test_a_full_disk_is_not_fatal_and_leaves_nothing(cache, monkeypatch):
    def fill_the_disk(network):
        yield b"ROADNET"
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("roadnets.storage.pieces_of", fill_the_disk)
    assert roadnets.load("kotka").road_count == 381
    assert files_in(cache) == []


def test_loads_at_the_same_time_agree(cache):
    with ThreadPoolExecutor(4) as pool:
        assert len({network.to_bytes() for network in pool.map(roadnets.load, ["kotka"] * 8)}) == 1
    assert len(files_in(cache)) == 1


def test_the_cache_is_bounded(cache, monkeypatch):
    monkeypatch.setattr("roadnets.cache.MAX_CACHE_BYTES", 1000)
    for profile in "car", "bike", "foot":
        roadnets.load("kotka", profile=profile)
    assert len(files_in(cache)) == 1


@given(st.data())
def test_any_changed_byte_is_noticed(data):
    saved = bytearray(roadnets.load("tunnel-fork").to_bytes())
    saved[data.draw(st.integers(0, len(saved) - 1))] ^= data.draw(st.integers(1, 255))
    with pytest.raises(InputError):
        roadnets.from_bytes(bytes(saved))


def test_a_saved_network_keeps_its_profile(tmp_path):
    path = tmp_path / "walk.roadnet"
    roadnets.save(roadnets.load("kotka", profile="foot"), path)
    assert roadnets.load(path).profile == roadnets.NetworkSettings(source=str(path)).load().profile == "foot"
    with pytest.raises(InputError, match="compiled for the profile 'foot'"):
        roadnets.load(path, profile="bike")


def test_saving_never_replaces_a_map(tmp_path):
    with pytest.raises(InputError, match=r"\.roadnet"):
        roadnets.save(roadnets.load("grid"), tmp_path / "town.osm.pbf")


def test_a_network_sent_to_another_process_stays_read_only():
    assert not pickle.loads(pickle.dumps(roadnets.load("grid"))).point_xy.flags.writeable
