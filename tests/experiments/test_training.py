import itertools

import numpy as np
import pandas as pd
import pytest

import roadnets
import sim
from mapmatch import Matcher, Trace
from mapmatch.experiments import training
from mapmatch.matching.matcher import Candidates
from mapmatch.scorers import find_scorer, train_scorer


@pytest.fixture(scope="module")
def network():
    return roadnets.load("helsinki")


def drives(network, purpose, **gnss):
    simulator = sim.Simulator(network, sim.SimSettings(gnss={"interval_s": 4, **gnss}), 1, purpose)
    return map(simulator.drive, itertools.count())


def log_of(drive, network, ways=None):
    ways = network.way_ids(drive.truth.edge) if ways is None else ways
    return Trace(**drive.measurements.columns(), extra=pd.DataFrame({"road": ways}))


def test_the_likeliest_right_candidate_is_true_and_its_reverse_is_a_rival():
    fix, edge = np.array([7, 7, 7, 7, 2, 3]), np.array([10, 20, 21, 30, 40, 50])
    inputs = np.array([[9.0, 0], [4, 0], [4, 180], [1, 0], [2, 0], [3, 0]])
    is_right = np.array([True, True, True, False, False, True])
    examples = training.label(Candidates(fix, edge, 0.0 * fix, 2 * inputs, inputs), is_right)
    assert examples.inputs.tolist() == [[4, 0], [4, 180], [1, 0], [3, 0]]
    assert (examples.raw_inputs == 2 * examples.inputs).all()
    assert examples.is_true.tolist() == [True, False, False, True]
    assert examples.fix.tolist() == [0, 0, 0, 1]


def test_with_a_perfect_receiver_the_true_road_is_under_the_car(network):
    examples = training.examples_from_drives(network, drives(network, "train", preset="perfect"), 300)
    distance, heading = examples.raw_inputs[examples.is_true].T
    assert np.quantile(distance, 0.98) < 3
    assert np.median(heading) < 1


@pytest.mark.parametrize(("fixes", "drive_count"), [(100, 5), (37, 2)])
def test_it_takes_the_fixes_asked_for_from_several_drives(network, fixes, drive_count):
    endless = drives(network, "train")
    examples = training.examples_from_drives(network, endless, fixes)
    assert examples.fix[examples.is_true].tolist() == list(range(fixes))
    assert len(set(examples.drive)) == next(endless).index == drive_count


def test_endless_drives_with_no_fixes_end_in_a_message(network):
    blind = drives(network, "train", outage_windows_s=[(0, 1e5)])
    with pytest.raises(roadnets.InputError, match="there are 0"):
        train_scorer("fnn", training.examples_from_drives(network, blind, 20))


def test_a_hundred_fixes_train_fnn_as_well_as_the_shipped_weights(network):
    scorer = train_scorer("fnn", training.examples_from_drives(network, drives(network, "train"), 100))
    test = training.examples_from_drives(network, drives(network, "test"), 1000)
    shipped_rate = test.true_ranks_first(find_scorer("fnn").score(test.inputs)).mean()
    assert test.true_ranks_first(scorer.score(test.inputs)).mean() > shipped_rate - 0.01 > 0.8
    assert (scorer.score(test.inputs[test.is_true]) >= 6.5).mean() > 0.9


@pytest.mark.parametrize("saved_as", [int, float, str, lambda way: f" {way}.0"])
def test_a_log_labels_the_same_however_its_ids_were_saved(network, saved_as):
    drive, matcher = next(drives(network, "train")), Matcher(network)
    ways = [None] * 10 + [saved_as(way) for way in network.way_ids(drive.truth.edge[10:]).tolist()]
    examples = training.label_log(matcher, log_of(drive, network, ways), "road")
    whole = training.label_log(matcher, log_of(drive, network), "road")
    assert examples.fix_count == whole.fix_count - 10 > 50
    assert (examples.inputs == whole.inputs[-len(examples.inputs) :]).all()
    assert np.median(examples.raw_inputs[examples.is_true, 1]) < 10


def test_a_log_without_this_maps_ways_gets_a_message(network):
    drive = next(drives(network, "train"))
    with pytest.raises(roadnets.InputError, match=r"no column `way_id`.*are: road"):
        training.examples_from_logs(network, [log_of(drive, network)], "way_id", 100)
    with pytest.raises(roadnets.InputError, match="No fix lies near the way that its `road` names"):
        training.examples_from_logs(network, [log_of(drive, network, [1] * len(drive))], "road", 100)
