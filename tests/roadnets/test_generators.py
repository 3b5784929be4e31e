import subprocess
import sys

import networkx as nx
import numpy as np
import pydantic
import pytest

import roadnets
from roadnets import InputError, NetworkSettings


@pytest.mark.parametrize(
    ("generate", "sizes"),
    [
        (roadnets.grid, {"jitter_m": 20, "oneway_share": 0.7}),
        (roadnets.parallel_roads, {"bend_m": 30, "count": 3}),
        (roadnets.tunnel_fork, {"bend_m": 30}),
    ],
)
def test_generators_follow_their_seed_and_leave_no_road_out_of_reach(generate, sizes):
    first, again, other = (generate(seed=seed, **sizes) for seed in (1, 1, 2))
    assert first.to_bytes() == again.to_bytes() != other.to_bytes()
    assert nx.is_strongly_connected(roadnets.to_networkx(first))


def test_grid_has_the_size_asked_for():
    network = roadnets.grid(rows=3, columns=4, block_m=100)
    assert network.road_length == pytest.approx([100] * 17)
    assert network.point_xy.max(axis=0).tolist() == [300, 200]


def test_the_tunnel_is_a_kilometre_long_and_forks_by_15_degrees():
    network = roadnets.load("tunnel-fork")
    buried = [network.names[name] for name in network.road_name[network.road_tunnel]]
    assert buried == ["Tunnel", "Left branch", "Right branch"]
    assert network.road_length[1] + network.road_length[2:4] == pytest.approx([1000, 1000])
    assert network.locate([4, 6], 10)[1] == pytest.approx([82.5, 97.5])


def test_parallel_roads_keep_their_gap():
    assert np.unique(roadnets.parallel_roads(count=3, gap_m=12).point_xy[:, 1]).tolist() == [0, 12, 24]


@pytest.mark.parametrize("sizes", [{"rows": 1}, {"row": 5}, {"rows": 10**6}])
def test_bad_sizes_are_named(sizes):
    with pytest.raises(InputError, match=r"^rows?: "):
        roadnets.grid(**sizes)


@pytest.mark.parametrize("name", roadnets.bundled_maps())
def test_every_bundled_name_loads_for_every_profile(name):
    for profile in "car", "bike", "foot":
        network = NetworkSettings(source=name, profile=profile).load()
        assert (network.profile, "OpenStreetMap" in network.credit) == (
            profile,
            name in ("helsinki", "kotka"),
        )


def test_settings_carry_sizes_and_find_files_beside_the_scenario(tmp_path):
    network = NetworkSettings(source="grid", grid={"rows": 2, "columns": 2}).load()
    roadnets.save(network, tmp_path / "square.roadnet")
    assert NetworkSettings(source="square.roadnet").load(tmp_path).road_count == 4


@pytest.mark.parametrize("table", [{}, {"source": "helsinki", "place": "Kotka"}])
def test_settings_need_one_origin(table):
    with pytest.raises(pydantic.ValidationError, match="exactly one"):
        NetworkSettings(**table)


def test_settings_and_the_list_of_maps_import_nothing_heavy():
    code = "import roadnets as r, sys; r.NetworkSettings(source='a'); r.bundled_maps(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "pandas"} & set(modules)
