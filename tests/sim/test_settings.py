import subprocess
import sys

import pytest
from pydantic import ValidationError

from sim.settings import GnssSettings, GyroSettings, SimSettings


def test_a_value_overrides_its_preset():
    gnss = GnssSettings(preset="open", white_m=2)
    assert (gnss.sigma_m, gnss.white_m) == (1.5, 2)


@pytest.mark.parametrize("dump", [{}, {"exclude_unset": True}, {"mode": "json"}])
def test_a_dump_takes_another_preset_and_keeps_its_overrides(dump):
    settings = SimSettings(gnss={"preset": "open", "white_m": 2}, gyro={})
    tables = settings.model_dump(**dump)
    assert SimSettings(**tables).model_dump() == settings.model_dump()
    tables["gnss"]["preset"], tables["gyro"]["preset"] = "canyon", "consumer"
    changed = SimSettings(**tables)
    assert (changed.gnss.sigma_m, changed.gnss.white_m) == (GnssSettings(preset="canyon").sigma_m, 2)
    assert changed.gyro.bias_deg_per_h == GyroSettings(preset="consumer").bias_deg_per_h == 200


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [
        ("gnss", "interval_s", -1),
        ("gnss", "preset", "forest"),
        ("gnss", "outage_windows_s", [[20, 10]]),
        ("gnss", "outage_zones", [[[0, 0], [1, 1]]]),
        ("gyro", "rate_hz", -10),
        ("odometer", "rate_hz", 0),
        ("drives", "waypoints", [[24.9, 60.1]]),
        ("drives", "waypoints", [[24.9, 160.1], [24.9, 60.1]]),
        ("map_errors", "missing_road_share", 1),
    ],
)
def test_an_impossible_value_names_its_key(table, key, value):
    with pytest.raises(ValidationError) as refusal:
        SimSettings(**{table: {key: value}})
    assert refusal.value.errors()[0]["loc"][:2] == (table, key)


def test_the_settings_load_no_heavy_library():
    code = "import sys, sim.settings, mapmatch.fusion.settings; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
