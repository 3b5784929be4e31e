from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from mapmatch import plots
from mapmatch.plots.sweep_sheet import sweep_sheet
from roadnets import InputError

pytestmark = pytest.mark.filterwarnings("error")


def rows_over(grid):
    """Tuning drives score a point higher than held-out ones."""
    rows = []
    for values, split in product(product(*grid.values()), ("tune", "test")):
        row = dict(zip(grid, values, strict=True))
        threshold, gamma = row.get("threshold", 6), row.get("training.gamma", 0)
        rate = 0.9 - threshold / 10 + gamma / 100 + 0.01 * (split == "tune")
        rows.append({**row, "split": split, "accepted_rate": rate, "accepted_accuracy": 1 - rate / 10})
    return rows


def headline(figure):
    return " ".join(text.get_text() for text in figure.texts).replace("\n", " ")


def test_one_key_gives_held_out_curves_and_the_trade_off(drawn):
    table = pd.DataFrame(rows_over({"threshold": [7, 5, 6]}))
    sweep = plots.Sweep(
        table, ["threshold"], {"threshold": 6}, metric="accepted_rate", required_accuracy=0.97
    )
    ax = plots.plot_sweep(sweep)
    assert drawn(ax, "Held-out") == pytest.approx(np.array([[5, 40], [6, 30], [7, 20]]))
    assert drawn(ax, "Tuning")[:, 1] == pytest.approx([41, 31, 21])
    ax = plots.plot_tradeoff(sweep)
    assert drawn(ax, "Best") == pytest.approx(np.array([[30, 97]]))
    assert drawn(ax, "Required")[0, 1] == pytest.approx(97)
    assert "Tm = 6. Held out: accepted 30.00%" in headline(sweep_sheet(sweep))


def test_a_handful_of_accepted_fixes_does_not_set_the_scale():
    rows = rows_over({"threshold": [5, 6, 7]})
    rows[-1] |= {"accepted_rate": 0.001, "accepted_accuracy": 0.5}
    figure = sweep_sheet(plots.Sweep(rows, ["threshold"]))
    assert figure.axes[0].get_ylim()[0] > 90
    assert "under 1% is accepted" in headline(figure)


def test_two_keys_give_a_heat_map_with_a_gap_for_a_failed_point():
    grid = {"training.gamma": [1, 2], "threshold": [5, 6, 7]}
    rows = rows_over(grid)
    rows[-1] |= {"accepted_rate": None, "accepted_accuracy": float("nan"), "error": "no road"}
    figure = sweep_sheet(plots.Sweep(rows, list(grid), metric="accepted_rate"))
    image = next(ax.images[0] for ax in figure.axes if ax.images)
    np.testing.assert_allclose(image.get_array().filled(np.nan), [[41, 31, 21], [42, 32, np.nan]])
    assert "1 point failed" in headline(figure)


@pytest.mark.parametrize(
    "grid",
    [
        {"scorer": ["$a_$.json", "_bp"]},
        {"radius_m": [None, 50]},
        {"threshold": [6]},
        {"network.bbox": [[1, 2], [3, 4]], "gnss.reports_motion": [True, False]},
        {"threshold": [5, 6], "training.gamma": [1, 2], "scorer": ["fnn", "bp"]},
    ],
    ids=str,
)
def test_any_kind_of_key_is_drawn_and_saved(grid, tmp_path):
    best = {key: values[0] for key, values in grid.items()}
    sweep = plots.Sweep(rows_over(grid), list(grid), best, "Most $ for $_", title="$^$")
    sweep.save(tmp_path)
    figure = sweep_sheet(plots.load_sweep(tmp_path))
    figure.draw_without_rendering()
    assert "Best on tuning drives" in [text.get_text() for text in figure.legends[0].findobj(Text)]


def test_a_sweep_that_failed_everywhere_says_so(tmp_path):
    sweep = plots.Sweep([{"threshold": 5, "error": "no road", "match_rate": None}], ["threshold"])
    plots.draw_sweep(sweep, tmp_path)
    assert "No point gave a result" in headline(sweep_sheet(sweep))


def test_unknown_names_are_explained():
    rows = rows_over({"threshold": [5, 6]})
    with pytest.raises(InputError, match="columns: accepted_accuracy"):
        plots.Sweep(rows, ["tm"])
    with pytest.raises(InputError, match=r"no numbers for speed.*accepted_rate"):
        plots.plot_sweep(plots.Sweep(rows, ["threshold"]), "speed")
