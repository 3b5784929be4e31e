"""What a newcomer is likely to pass either works, or gets a message that says what to give."""

import io
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

import mapmatch
import roadnets
import sim
from roadnets import InputError

STREET = roadnets.from_lines([[(0, 0), (900, 0)]])


def test_times_may_be_a_list_of_datetimes_in_any_zones():
    noon = datetime(2024, 3, 1, 12, tzinfo=UTC)
    times = [noon, noon.astimezone(timezone(timedelta(hours=8))), noon.replace(tzinfo=None), None]
    np.testing.assert_array_equal(
        mapmatch.Trace(times, [0] * 4, [0] * 4).time, [noon.timestamp()] * 3 + [np.nan]
    )


def test_settings_may_be_a_dict_and_one_result_or_format_needs_no_list(tmp_path):
    [drive] = sim.simulate(STREET, {"drives": {"count": 1, "ways": [1]}, "gyro": {}, "odometer": {}})
    navigator = mapmatch.Navigator(STREET, fusion={"smooth": False})
    result = navigator.replay(mapmatch.Trace(**drive.measurements.columns()))
    mapmatch.write_results(tmp_path, result, formats="gpx")
    [route] = mapmatch.read_traces(tmp_path / "routes.gpx")
    assert route.lon == pytest.approx(result.route_lines()[0][:, 0])


@pytest.mark.parametrize(
    "source", [{"lat": [48], "lon": [11]}, np.zeros((3, 2)), io.StringIO("lat,lon"), None]
)
def test_what_cannot_be_read_is_named(source):
    with pytest.raises(InputError, match=f"paths or a data frame, not this {type(source).__name__}"):
        mapmatch.read_traces(source)


def test_a_name_in_place_of_a_network_is_explained():
    with pytest.raises(InputError, match=r"roadnets\.load"):
        sim.simulate("helsinki")
