from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadnets
import sim
from mapmatch.experiments.measures import Stretches, right_fixes, route_error, route_mismatch_m

parts = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9), st.integers(0, 9)), max_size=6)


def stretches(triples):
    table = np.array([(edge, *sorted(ends)) for edge, *ends in triples], float).reshape(-1, 3)
    return Stretches(table[:, 0].astype(int), table[:, 1], table[:, 2])


@given(parts, parts)
def test_route_mismatch_equals_a_count_of_metres(true, found):
    def metres(triples):
        return Counter((edge, metre) for edge, *ends in triples for metre in range(*sorted(ends)))

    expected = (metres(true) - metres(found)).total() + (metres(found) - metres(true)).total()
    assert route_mismatch_m(stretches(true), stretches(found)) == expected


@pytest.mark.parametrize(
    ("found", "error"),
    [([(0, 0, 100)], 0), ([], 1), ([(1, 0, 100)], 2), ([(0, 0, 100)] * 2, 1), ([(0, 0, 75)], 0.25)],
)
def test_route_error_counts_direction_and_repeats(found, error):
    assert route_error(stretches([(0, 0, 100)]), stretches(found)) == error


@pytest.fixture(scope="module")
def junction():
    """A road east, in two parts of 200 m, with a side road between them."""
    return roadnets.from_lines([[(0, 0), (200, 0)], [(200, 0), (400, 0)], [(200, 0), (200, 100)]])


def is_right(route, car_along, edge, offset):
    truth = SimpleNamespace(route=route, along=np.array([car_along]))
    return right_fixes(truth, np.array([edge]), np.array([offset]))[0]


@pytest.mark.parametrize(
    ("car_along", "edge", "offset", "right"),
    [
        (50, 0, 100, True),
        (50, 1, 100, True),  # the other direction
        (50, 0, 174, True),
        (50, 0, 176, False),
        (140, 2, 30, True),  # already past the junction
        (140, 4, 0.5, True),
        (140, 5, 99.5, True),
        (140, 4, 5, False),
        (20, 4, 0.5, False),  # on the route, but far ahead
        (0, 0, 49.5, True),
        (0, 0, 45, False),  # before the start
        (50, -1, np.nan, False),
    ],
)
def test_a_fix_is_right_on_the_route_near_the_car(junction, car_along, edge, offset, right):
    assert is_right(sim.Route.along(junction, [0, 2], start_offset=50), car_along, edge, offset) == right


def test_a_road_that_is_driven_twice_is_right_on_either_visit_but_not_between(junction):
    there_and_back = sim.Route.along(junction, [0, 2, 3, 1])
    truth = SimpleNamespace(route=there_and_back, along=np.array([700.0, 100, 400]))
    assert right_fixes(truth, np.zeros(3, int), np.full(3, 100.0)).tolist() == [True, True, False]
    with pytest.raises(ValueError, match="3 rows"):
        right_fixes(truth, np.zeros(2, int), np.zeros(2))
