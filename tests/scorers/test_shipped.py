import subprocess
import sys

import numpy as np
import pytest

from mapmatch.scorers import checked_scores, find_scorer
from mapmatch.scorers.catalogue import BUILT_IN


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_close_aligned_road_is_accepted_and_a_far_one_is_not(name):
    inputs = np.array([[2.0, 3], [55, 90], [500, 180], [1e6, 1e3]])
    close, *far = checked_scores(find_scorer(name), inputs)
    assert close >= 6.5 > max(far)


@pytest.mark.parametrize(
    ("name", "terms"), [("fnn", 5), ("fnn-paper", 5), ("ga-fnn", 3), ("fnn-momentum", 2), ("fuzzy", 2)]
)
def test_fuzzy_scorers_show_their_terms(name, terms):
    distance, heading = find_scorer(name).memberships()
    assert (distance.x[-1], heading.x[-1]) == (60, 180)
    for drawn in (distance, heading):
        assert drawn.grades.shape == (len(drawn.names), len(drawn.x)) == (terms, 361)
        assert 0 <= drawn.grades.min() < drawn.grades.max() <= 1
    assert find_scorer("bp").memberships() == []


def test_the_baselines_follow_their_formulas():
    def output(name, distance, heading):
        return find_scorer(name).model.predict(np.array([[distance, heading]], float)).item()

    assert output("weighted", 40, 60) == pytest.approx(0.8 * 0.5 + 0.2 * 0.5)
    assert output("fuzzy", 0, 0) == pytest.approx((0.5 + 0.5 + 1) / 3, abs=1e-3)
    assert output("fuzzy", 90, 120) == pytest.approx(0.1, abs=1e-3)
    assert output("nearest", 5, 0) > output("nearest", 5, 180) > output("nearest", 5.01, 0)
    assert find_scorer("gaussian").cost(np.array([[10.0, 90]])) == pytest.approx([2])
    assert not hasattr(find_scorer("fnn"), "cost")


def test_listing_and_using_scorers_import_nothing_heavy():
    program = """
import sys
from mapmatch.scorers import list_scorers
assert "fnn" in list_scorers() and "numpy" not in sys.modules
from mapmatch.scorers import catalogue, find_scorer
for name in catalogue.BUILT_IN:
    find_scorer(name).score([[1.0, 2.0]])
print(sorted({"sklearn", "scipy", "pandas", "numba"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
