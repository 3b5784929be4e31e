import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadnets


def turn_graph(network, edge_cost, turn_cost):
    """The slow twin: a node for each edge, and an arc for each legal turn."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(network.edge_count))
    for edge in np.flatnonzero(network.edge_allowed):
        for turn in range(*network.edge_first_turn[edge : edge + 2]):
            if network.edge_allowed[network.turn_to_edge[turn]] and not network.turn_banned[turn]:
                graph.add_edge(edge, network.turn_to_edge[turn], weight=edge_cost[edge] + turn_cost[turn])
    return graph


@given(st.integers(0, 10**6))
def test_paths_cost_what_networkx_finds(seed):
    rng = np.random.default_rng(seed)
    network = roadnets.grid(rows=5, columns=6, oneway_share=0.6, seed=seed)
    edge_cost = network.road_length.repeat(2) * rng.uniform(0.5, 3, network.edge_count)
    turn_cost = rng.uniform(0, 150, len(network.turn_to_edge))
    router, twin = roadnets.Router(network, edge_cost, turn_cost), turn_graph(network, edge_cost, turn_cost)
    for start, end in rng.choice(np.flatnonzero(network.edge_allowed), (6, 2)):
        path = router.path(start, end).tolist()
        if nx.has_path(twin, start, end):
            assert (path[0], path[-1]) == (start, end)
            cheapest = nx.shortest_path_length(twin, start, end, "weight")
            assert nx.path_weight(twin, path, "weight") == pytest.approx(cheapest, rel=1e-5)
        else:
            assert path == []


def test_a_banned_turn_and_a_one_way_are_not_taken():
    lines = [[(0, 0), (100, 0)], [(100, 0), (100, 100)], roadnets.Line([(200, 0), (100, 0)], oneway=True)]
    router = roadnets.Router(roadnets.from_lines(lines, banned_turns=[(1, (100, 0), 2)]))
    assert router.path(0, 2).tolist() == router.path(0, 5).tolist() == []
    assert router.path(4, 2).tolist() == [4, 2]


def test_an_edge_that_does_not_exist_is_refused():
    with pytest.raises(IndexError):
        roadnets.Router(roadnets.from_lines([[(0, 0), (100, 0)]])).path(0, 2)
