from types import SimpleNamespace

import numpy as np
import pytest

from mapmatch import Status
from mapmatch.experiments.measures import Verdict
from mapmatch.experiments.metrics import summarise, tally


class Result(SimpleNamespace):
    def __len__(self):
        return len(self.score)


def drive(right, score=7.0, thresholds=(6.5,), status=Status.MATCHED, outage=False):
    right = np.array(right, bool)
    score, status, outage = (np.broadcast_to(each, right.shape) for each in (score, status, outage))
    verdict = Verdict(right, right, np.where(np.isnan(score), np.nan, 2.0), 10.0, 100.0)
    return tally(Result(score=score, status=status), verdict, outage, thresholds)


def test_each_figure_of_one_drive():
    status = [Status.MATCHED] * 3 + [Status.OUTLIER, Status.NO_FIX]
    sums = drive([1, 0, 1, 1, 0], [6.5, 8, 5, 9, np.nan], (6.5, 99), status, np.arange(5) == 4)
    row, strict = summarise([sums])
    expected = {"fixes": 5, "match_rate": 0.6, "accepted_rate": 0.4, "accepted_accuracy": 0.5}
    expected |= {"route_error": 0.1, "position_error_m": 2, "outage_match_rate": 0, "match_rate_low": None}
    assert {name: row[name] for name in expected} == expected
    assert (strict["accepted_rate"], strict["accepted_accuracy"], strict["match_rate"]) == (0, None, 0.6)


def test_intervals_resample_drives_and_not_fixes():
    (spread_out,) = summarise([drive([0] * 10 + [1] * 90)] * 10)
    (bunched,) = summarise([drive([0] * 100)] + [drive([1] * 100)] * 9)
    assert spread_out["match_rate_low"] == spread_out["match_rate_high"] == bunched["match_rate"] == 0.9
    assert (bunched["match_rate_low"], bunched["match_rate_high"]) == (0.7, 1)


def test_intervals_cover_the_true_rate_about_as_often_as_they_claim():
    random, covered = np.random.default_rng(1), 0
    for _ in range(100):
        (row,) = summarise([drive(random.random(20) < random.uniform(0.6, 1)) for _ in range(40)])
        covered += row["match_rate_low"] <= 0.8 <= row["match_rate_high"]
    assert 88 <= covered <= 99


def test_the_gain_is_against_accepting_everything():
    (row,) = summarise([drive([1, 1, 1, 0], [8, 8, 8, 5], (6.5, -np.inf))] * 3, against_last=True)
    assert row["unfiltered_accuracy"] == 0.75
    assert row["accuracy_gain"] == row["accuracy_gain_low"] == pytest.approx(0.25)
