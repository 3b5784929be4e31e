import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roadnets
from mapmatch import Matcher, OnlineMatcher, Status, Trace
from mapmatch.experiments.measures import Stretches, judge, route_mismatch_m
from mapmatch.live.limits import MOST_UNSETTLED, MOST_WAITING
from mapmatch.live.stitching import Stitcher
from mapmatch.matching.legs import LEG
from mapmatch.scorers.catalogue import BUILT_IN
from roadnets import InputError, Line, from_lines
from tests.live.streams import (
    START,
    feed,
    fixes_along,
    fixes_at,
    legs,
    length,
    settled,
    simulated,
    trace_of,
    ways,
)

STREET = Matcher(from_lines([Line([(0, 0), (500, 0)], name="High Street"), [(500, 0), (9000, 0)]]))
SPREAD = 1000 * math.tan(math.radians(2.5))
FORK = Matcher(from_lines([[(-600, 0), (0, 0)], [(0, 0), (1000, SPREAD)], [(0, 0), (1000, -SPREAD)]]))


def east_of(network, places):
    return network.frame.to_xy([place.lon for place in places], [place.lat for place in places])[:, 0]


def test_the_present_is_the_road_and_the_place_on_it():
    live = OnlineMatcher(STREET.network)
    for fix in fixes_along(STREET.network, [(10, 0), (300, 0)]):
        present = live.update(*fix).present
    assert (present.way_id, present.name, present.status) == (1, "High Street", Status.MATCHED)
    assert present.offset == pytest.approx(300, abs=8)
    assert present.confidence > 0.95
    assert present.accepted
    assert "High Street" in repr(present)


@pytest.mark.parametrize("seed", range(6))
def test_a_narrow_fork_stays_open_until_the_roads_part_and_ends_as_offline(seed):
    side = seed % 2
    fixes = fixes_along(
        FORK.network, [(-590, 0), (0, 0), (990, 0.99 * SPREAD * (1 - 2 * side))], seed, sigma=5
    )
    updates, offline = feed(OnlineMatcher(FORK), fixes), FORK.match(trace_of(fixes))
    assert min(update.present.confidence for update in updates[60:66]) < 0.9
    assert {place.way_id for place in settled(updates[:75])} == {1}
    assert 2 + side in {place.way_id for place in settled(updates[:130])}
    assert ways(updates) == [1, 2 + side]
    assert length(updates) == pytest.approx(offline.length_m, abs=4)
    places = settled(updates)
    assert np.count_nonzero([place.edge for place in places] != offline.edge) <= 1
    assert (
        np.abs(
            east_of(FORK.network, places) - FORK.network.frame.to_xy(offline.lon, offline.lat)[:, 0]
        ).mean()
        < 1
    )


@pytest.mark.parametrize("delay", [0, 1, 10])
def test_a_delay_forces_each_fix_in_time(delay):
    updates = feed(OnlineMatcher(FORK, delay), fixes_along(FORK.network, [(-300, 0), (0, 0), (300, 0)]))
    for number, update in enumerate(updates[:-1]):
        assert [place.number for place in update.settled] == [number - delay] * (number >= delay)


def test_a_wrong_settlement_adds_a_stretch_and_loses_none():
    network = from_lines(
        [
            [(-300, 0), (0, 0)],
            [(0, 0), (20, 5), (60, 5)],
            [(60, 5), (150, 5), (150, 400)],
            [(0, 0), (20, -5), (900, -5)],
        ]
    )
    misleading = fixes_along(network, [(-290, 0), (0, 0), (20, 5), (90, 4), (160, -5), (890, -5)], sigma=2)
    updates = feed(OnlineMatcher(network, delay=2), misleading)
    assert [(leg.way_id, leg.piece) for leg in legs(updates)] == [(1, 0), (2, 0), (4, 1)]
    assert legs(updates)[-1].from_offset == 0


@pytest.mark.parametrize("delay", [None, 0, 10])
@pytest.mark.parametrize(
    ("lines", "corners", "driven"),
    [
        ([[(0, 0), (9000, 0)]], [(100, 0), (5100, 0)], 5000),
        ([[(0, 0), (500, 0)]], [(10, 0), (300, 0), (50, 0)], 540),
        (
            [[(0, 0), (300, 0), (300, 300), (0, 300), (0, 0)]],
            [(50, 0), *[(300, 0), (300, 300), (0, 300), (0, 0)] * 3, (50, 0)],
            3600,
        ),
        (
            [[(0, 0), (60, 0), (60, 60), (0, 60), (0, 0)]],
            [(30, 0), *[(60, 0), (60, 60), (0, 60), (0, 0)] * 5, (30, 0)],
            1200,
        ),
    ],
    ids=["long edge", "u-turn", "long laps", "short laps"],
)
def test_legs_longer_than_the_window_and_repeated_ones_count_once_each(lines, corners, driven, delay):
    network = from_lines(lines)
    updates = feed(OnlineMatcher(network, delay), fixes_along(network, corners, sigma=2))
    assert length(updates) == pytest.approx(driven, abs=25)
    assert {leg.piece for leg in legs(updates)} == {0}


def test_a_long_leg_that_was_settled_in_part_does_not_count_twice():
    network = from_lines([[(0, 0), (4000, 0)]])
    xy = np.column_stack([np.arange(10, 3990, 10), np.zeros(398)])
    xy[100:105, 1] = 300
    updates = feed(OnlineMatcher(network, delay=2), fixes_at(network, xy))
    assert [leg.piece for leg in legs(updates)] == [0, 0]
    assert length(updates) == pytest.approx(3970, abs=10)


def test_a_slow_leg_whose_times_are_revised_is_settled_once():
    stitcher, route = Stitcher(STREET.network), np.zeros(1, LEG)
    route["to_offset"], route["exit_time"] = 500, 400
    assert len(stitcher.settle(route, until=410)) == 1
    route["enter_time"], route["exit_time"] = 30, 385
    assert stitcher.settle(route, until=420) == []
    route["enter_time"], route["exit_time"] = 700, 1100
    assert len(stitcher.settle(route, until=1110)) == 1


def test_evidence_that_has_left_the_window_still_counts():
    network = from_lines([[(0, -400), (0, -6), (4000, -6)], [(0, 400), (0, 6), (4000, 6)]])
    updates = feed(OnlineMatcher(network), fixes_along(network, [(0, -390), (0, 0.5), (3900, 0.5)]))
    assert {place.way_id for place in settled(updates)} == {1}


def test_twin_roads_stay_in_doubt():
    network = from_lines([[(0, -6), (4000, -6)], [(0, 6), (4000, 6)]])
    updates = feed(OnlineMatcher(network), fixes_along(network, [(0, 0), (3900, 0)], sigma=0.2))
    assert max(update.present.confidence for update in updates) < 0.9
    assert len(updates[-1].settled) <= MOST_UNSETTLED


def test_a_fork_into_twin_roads_stays_in_doubt_after_it_has_left_the_window():
    network = from_lines([[(-900, 0), (0, 0)], [(0, 0), (50, -6), (3000, -6)], [(0, 0), (50, 6), (3000, 6)]])
    updates = feed(OnlineMatcher(network), fixes_along(network, [(-890, 0), (2900, 0)], sigma=0.2))
    assert updates[80].present.confidence > 0.95
    assert max(update.present.confidence for update in updates[100:]) < 0.9


def test_a_stretch_off_the_map_parts_two_pieces():
    network = from_lines([[(0, 0), (1000, 0)], [(0, 900), (1000, 900)]])
    updates = feed(
        OnlineMatcher(network, 10), fixes_along(network, [(10, 0), (400, 0), (400, 900), (900, 900)])
    )
    assert [(leg.way_id, leg.piece) for leg in legs(updates)] == [(1, 0), (2, 1)]
    assert length(updates) == pytest.approx(890, abs=60)
    off_road = updates[85].present
    assert (off_road.edge, off_road.way_id, off_road.name, off_road.accepted) == (-1, None, "", False)


def test_a_car_parked_for_an_hour_drives_no_farther_and_takes_no_more_memory():
    network, random = (
        roadnets.grid(rows=5, columns=5, block_m=200, jitter_m=0, oneway_share=0),
        np.random.default_rng(0),
    )
    west, y = network.point_xy[:, 0].min(), np.median(network.point_xy[:, 1])
    x = west + np.r_[np.arange(10, 370, 10), np.full(3600, 370), np.arange(380, 790, 10)]
    drift = np.array(
        list(itertools.accumulate(random.normal(0, 0.9, (len(x), 2)), lambda a, b: 0.975 * a + b))
    )
    fixes, live, driven = (
        fixes_at(network, np.column_stack([x, 0 * x + y]) + drift),
        OnlineMatcher(network),
        0.0,
    )
    for number, fix in enumerate(fixes):
        if number == 2000:
            tracemalloc.start()
        driven += length([live.update(*fix)])
        assert len(live.recent) < 200
        if number == 3000:
            kept = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
    assert kept < 100_000
    assert driven + length([live.finish()]) == pytest.approx(770, abs=20)


@pytest.mark.parametrize("delay", [None, 10])
def test_a_fast_stream_is_thinned_and_every_fix_is_placed(delay):
    fixes, live = (
        fixes_along(STREET.network, [(10, 0), (1210, 0)], sigma=0.5, interval=0.1),
        OnlineMatcher(STREET, delay),
    )
    updates = [live.update(*fix) for fix in fixes]
    assert len(live.recent) < 120
    places = settled([*updates, live.finish()])
    assert np.abs(east_of(STREET.network, places) - np.linspace(10, 1210, 1201)).max() < 3
    assert [place.way_id for place in places[480:510:20]] == [1, 2]


def test_sparse_fixes_give_the_offline_route(town):
    for _, trace in simulated(town.network, 5, gnss={"preset": "open", "interval_s": 20}):
        offline, online = town.match(trace), OnlineMatcher(town).replay(trace)
        assert route_mismatch_m(Stretches.of(offline), Stretches.of(online)) < 0.01 * offline.length_m


def test_bad_repeated_and_late_fixes_are_labelled_and_change_nothing():
    fixes = fixes_along(STREET.network, [(10, 0), (1000, 0)])
    time, lat, lon = fixes[50]
    faults = {
        (time, None, None): Status.NO_FIX,
        (time, 0, 0): Status.NO_FIX,
        (time, 91.0, lon): Status.NO_FIX,
        (math.nan, lat, lon): Status.NO_TIME,
        fixes[50]: Status.MATCHED,
        (time - 2.5, lat, lon): Status.OUTLIER,
        (time - 1e6, lat, lon): Status.OUTLIER,
    }
    updates = feed(OnlineMatcher(STREET), [*fixes[:51], *faults, *fixes[51:]])
    places = settled(updates)
    assert [place.status for place in places[51:58]] == list(faults.values())
    assert places[56].offset == pytest.approx(485, abs=5)
    assert updates[57].present.number == 55
    assert legs(updates) == legs(feed(OnlineMatcher(STREET), fixes))


@pytest.mark.parametrize("rows", [slice(50, 51), slice(0, 51)], ids=["one time ahead", "clock set back"])
def test_matching_goes_on_after_a_wrong_time(rows):
    fixes = np.array(fixes_along(STREET.network, [(10, 0), (1510, 0)]))
    fixes[rows, 0] += 3600
    updates = feed(OnlineMatcher(STREET), fixes)
    assert all(place.status == Status.MATCHED for place in settled(updates)[56:])
    assert length(updates) == pytest.approx(1500, abs=70)


def test_a_time_in_milliseconds_is_refused_at_first_and_labelled_later():
    live, fixes = OnlineMatcher(STREET), fixes_along(STREET.network, [(10, 0), (300, 0)])
    wrong = 1000 * START, *fixes[0][1:]
    with pytest.raises(InputError, match="seconds since 1970"):
        live.update(*wrong)
    statuses = [place.status for place in settled(feed(live, [fixes[0], wrong, *fixes[1:]]))]
    assert statuses == [Status.MATCHED, Status.NO_TIME, *[Status.MATCHED] * (len(fixes) - 1)]


def test_a_long_outage_holds_a_bounded_number_of_fixes():
    live = OnlineMatcher(STREET)
    live.update(*fixes_along(STREET.network, [(10, 0), (20, 0)])[0])
    updates = feed(live, [(START + 1 + i, None, None) for i in range(MOST_WAITING + 10)])
    assert [len(update.settled) for update in updates[MOST_WAITING - 2 : MOST_WAITING + 1]] == [
        0,
        MOST_WAITING + 1,
        1,
    ]


def test_finish_begins_another_trip():
    live, fixes = OnlineMatcher(STREET), fixes_along(STREET.network, [(10, 0), (800, 0)])
    assert live.finish()[1:] == ([], [])
    assert legs(feed(live, fixes)) == legs(feed(live, fixes))


steps = st.tuples(
    st.sampled_from([1, 1, 1, 0.1, 0, -3, -100, 40, math.nan]),
    st.sampled_from([(10, 0), (0, 10), (-10, 0), (0, 0), (70, 70), (-3000, 0), (math.nan, 0)]),
    st.integers(1, 30),
)


@settings(max_examples=40, deadline=None)
@given(st.lists(steps, max_size=12), st.sampled_from([None, 0, 3]), st.sampled_from(["route", "pointwise"]))
def test_any_stream_settles_each_fix_once_and_in_order_on_legs_that_join(town, runs, delay, decoder):
    network, moves = (
        town.network,
        np.reshape([(s, *xy) for s, xy, count in runs for _ in range(count)], (-1, 3)),
    )
    track = np.nancumsum(moves, axis=0) + 0 * moves
    lon, lat = network.frame.to_lonlat(*track[:, 1:].T).T
    live = OnlineMatcher(network, delay, decoder=decoder)
    updates = feed(live, zip(START + track[:, 0], lat, lon, strict=True))
    assert [place.number for place in settled(updates)] == list(range(len(moves)))
    for leg in legs(updates):
        assert -1e-6 <= leg.from_offset <= leg.to_offset <= network.road_length[leg.edge >> 1] + 1e-6
        assert leg.enter_time <= leg.exit_time
    for before, after in itertools.pairwise(legs(updates)):
        if after.piece != before.piece + 1:
            ends = network.locate([before.edge, after.edge], [before.to_offset, after.from_offset])[0]
            assert ends[0] == pytest.approx(ends[1], abs=0.01)
            assert (after.piece, after.enter_time) == (before.piece, before.exit_time)


def test_town_drives_are_matched_nearly_as_well_as_offline(town):
    wrong_m = np.zeros(3)
    for drive, trace in simulated(town.network, 8):
        online = OnlineMatcher(town, delay=10).replay(trace)
        verdicts = judge(town.match(trace), drive.truth), judge(online, drive.truth)
        wrong_m += verdicts[0].wrong_length_m, verdicts[1].wrong_length_m, verdicts[0].true_length_m
        assert len(online.points) == len(trace)
        assert online.edges["length_m"].sum() == pytest.approx(online.length_m, abs=1)
        assert online.coverage.fixes > 0.95
    assert wrong_m[1] < wrong_m[0] + 0.01 * wrong_m[2]


@pytest.mark.parametrize("decoder", ["route", "pointwise"])
@pytest.mark.parametrize("scorer", BUILT_IN)
def test_every_scorer_works_online_on_the_offline_scale(scorer, decoder):
    matcher = Matcher(FORK.network, scorer, decoder=decoder, noise_m=4)
    trace = trace_of(fixes_along(FORK.network, [(-400, 0), (0, 0), (900, 0.9 * SPREAD)]))
    offline, online = matcher.match(trace), OnlineMatcher(matcher, delay=10).replay(trace)
    assert np.mean(online.edge == offline.edge) > 0.9
    assert np.median(np.abs(online.score - offline.score)) < 0.05
    assert np.mean(online.accepted == offline.accepted) > 0.95


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: OnlineMatcher(STREET, delay=-1), "delay"),
        (lambda: OnlineMatcher(STREET, delay=2.5), "delay"),
        (lambda: OnlineMatcher(STREET, scorer="bp"), "scorer"),
        (lambda: OnlineMatcher(STREET).update("noon", 48, 11), "seconds since 1970"),
        (lambda: OnlineMatcher(STREET).replay(Trace(None, [48], [11])), "time"),
    ],
)
def test_mistakes_are_named(call, named):
    with pytest.raises(InputError, match=named):
        call()
