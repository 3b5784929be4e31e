import numpy as np
import pytest

from benchmarks.confidence import PRESETS, judged_fixes, reliability


def test_confidence_is_the_probability_of_the_right_road():
    judged = [judged_fixes(["helsinki", "kotka"], preset, 25) for preset in PRESETS]
    error, doubtful_error, caught = reliability(*map(np.concatenate, zip(*judged, strict=True)))
    assert error <= 0.02
    assert doubtful_error <= 0.1
    assert caught >= 0.6


def test_the_measure_catches_overconfidence():
    confidence = np.r_[np.full(5, 0.8), np.full(95, 1.0)]
    right = np.r_[np.zeros(2, bool), np.ones(96, bool), np.zeros(2, bool)]
    assert reliability(confidence, right) == pytest.approx((0.03, 0.2, 0.5))
