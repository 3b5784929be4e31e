import json
from functools import reduce
from operator import xor
from pathlib import Path

import numpy as np
import pytest

from mapmatch import read_traces
from roadnets import InputError

NAN = np.nan
REAL_LOGS = Path(__file__).parents[3] / "shared" / "logs"


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.txt"):
        (tmp_path / name).write_bytes(content.encode("latin_1"))
        return list(read_traces(tmp_path / name))

    return read


def nmea(*bodies):
    return "".join(f"${body}*{reduce(xor, body.encode()):02X}\r\n" for body in bodies)


def test_nmea_with_every_kind_of_trouble(read):
    [trace] = read(
        "0.000,E,1*4F\r\n\xb5b\x01\x02\xff"
        + nmea(
            "GNGGA,235958,4830.000,S,01115.000,W,1,08,0.9,545.4,M,,M,,",
            "GNRMC,235959,A,4830.000,S,01115.000,W,10.0,,311223,,,A",
            "GNGGA,235959,4830.000,S,01115.000,W,1,08,0.9,545.4,M,,M,,",
            "GNGGA,000000,4830.600,S,01115.000,W,6,00,,,M,,M,,",
            "GNRMC,000001,V,4830.000,S,01115.000,W,,,010124,,,N",
        )
        + nmea("GNRMC,000002,A,4830.000,S,01115.000,W,,,010124,,,A").replace("4830", "4930")
        + "$GNRMC,000003,A,48"
        + nmea("GNGGA,000003,4830.000,S,01115.000,W,1,08,0.9,545.4,M,,M,,")
    )
    np.testing.assert_array_equal(trace.time, 1_704_067_200 + np.arange(-2, 4))
    np.testing.assert_allclose(trace.lat, [-48.5, -48.5, -48.51, NAN, NAN, -48.5])
    assert trace.lon[0] == -11.25
    assert trace.speed[1] == pytest.approx(5.1444)
    assert trace.dead_reckoned.tolist() == [False, False, True, False, False, False]


GPX = """<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1">
<metadata><name>file</name><time>2020-01-01T00:00:00Z</time></metadata>
<wpt lat="9" lon="9"><name>w</name></wpt>
<trk><name>empty</name><trkseg/></trk>
<trk><name>Ride</name><trkseg><trkpt lat="1" lon="2"><name>p</name><time>2024-01-01T01:00:00+01:00</time>
<speed>3</speed></trkpt></trkseg><trkseg><trkpt lat="1" lon="2.00001"><extensions><a:b><a:course>90</a:course>
</a:b></extensions></trkpt></trkseg></trk>
<trk><name>Ride</name><trkseg><trkpt lon="6" lat="5"/></trkseg></trk></gpx>"""


def test_gpx_tracks_but_not_waypoints(read):
    first, second = read(GPX)
    assert (first.trace_id, second.trace_id) == ("Ride", "Ride_2")
    expected = [[1_704_067_200, NAN], [2, 2.00001], [3, NAN], [NAN, 90]]
    np.testing.assert_array_equal([first.time, first.lon, first.speed, first.heading], expected)
    assert (second.time, second.lat.tolist()) == (None, [5])


def test_a_cut_gpx_file_gives_what_it_has_and_says_so(read):
    with pytest.warns(UserWarning, match="only the 2 points"):
        assert [len(trace) for trace in read(GPX[:-50])] == [2]
    with pytest.raises(InputError, match="entities"):
        read('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>')


@pytest.mark.parametrize(
    ("properties", "coordinates"),
    [
        ({"coordTimes": ["2024-01-01T00:00:00Z", "2024-01-01T00:00:05Z"]}, [[2, 1], [2, 1.001]]),
        ({"coordinateProperties": {"times": [1_704_067_200_000, 1_704_067_205_000]}}, [[2, 1], [2, 1.001]]),
        ({"time": "2020-01-01"}, [[2, 1, 0, 1_704_067_200], [2, 1.001, 0, 1_704_067_205]]),
    ],
)
def test_geojson_lines_and_their_times(read, properties, coordinates):
    line = {"type": "LineString", "coordinates": coordinates}
    [trace] = read(json.dumps({"type": "Feature", "properties": properties | {"id": "07"}, "geometry": line}))
    assert trace.trace_id == "07"
    assert (trace.time.tolist(), trace.lat.tolist()) == ([1_704_067_200, 1_704_067_205], [1, 1.001])


def test_porto_rows_even_empty_or_repeated(read):
    rows = ['1399392858620000523,1399392858,"[[-8.61,41.16],[-8.62,41.17]]"', '2,1399392000,"[]"']
    first, empty, again = read("\n".join(["TRIP_ID,TIMESTAMP,POLYLINE", *rows, rows[0]]))
    assert (first.trace_id, first.trip, again.trip) == ("1399392858620000523", 0, 1)
    assert (first.time.tolist(), first.lon.tolist()) == ([1399392858, 1399392873], [-8.61, -8.62])
    assert np.isnan(empty.lat).tolist() == [True]


@pytest.mark.parametrize(
    ("content", "trace_id"),
    [
        ("17,2008-02-02 15:36:08,116.5,39.9\n17,2008-02-02 15:46:08,0.0,0.0\n", "17"),
        ("39.9 116.5 0 1201966568\n0 0 1 1201966000\n", "log"),
        (
            "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track,0,0,2,8421376\n0\n"
            "39.9,116.5,0,-777,39480.65,2008-02-02,15:36:08\n0,0,0,-777,39480.66,2008-02-02,15:37:08\n",
            "log",
        ),
        (
            "# Version: v3\n# Raw,utcTimeMillis\n# Fix,Provider,LatitudeDegrees,LongitudeDegrees,SpeedMps,"
            "AccuracyMeters,BearingDegrees,UnixTimeMillis\nRaw,1\nFix,NLP,39,116,,30,,1201966567000\n"
            "Fix,GPS,39.9,116.5,2,3,,1201966568000\nUncalGyro,1,2\nFix,GPS,,,,,,1201966569000\n",
            "log",
        ),
    ],
    ids=["T-Drive", "Cabspotting", "GeoLife", "GnssLogger"],
)
def test_layouts_of_well_known_logs(read, content, trace_id):
    [trace] = read(content)
    assert (trace.trace_id, trace.time[0], trace.lon[0]) == (trace_id, 1_201_966_568, 116.5)
    np.testing.assert_array_equal(trace.lat, [39.9, NAN])


def test_a_folder_gives_each_trace_its_own_id(tmp_path):
    for name in ("a/day.gpx", "b/day.gpx", "b/.hidden.gpx", "b/README.txt", "b/photo.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('<gpx><trk><name>Ride</name><trkpt lat="1" lon="2"/></trk></gpx>')
    assert [trace.trace_id for trace in read_traces(tmp_path)] == ["a/day.gpx", "b/day.gpx"]


@pytest.mark.skipif(not REAL_LOGS.exists(), reason="the real logs are not part of the project")
@pytest.mark.parametrize(
    ("name", "ids", "rows", "first_time", "top_speed"),
    [
        ("001_20081023234104.plt", 1, 2128, 1224805264, None),
        ("berlin-canyon.csv", 1, 1372, 1465000000, None),
        ("bus304_limerick.gpx", 1, 2144, 1550475950, None),
        ("cerknicko-jezero.gpx", 7, 296, 1281018239, None),
        ("dresden-imu.csv", 1, 10800, 1395837505, 16),
        ("gpsd_garmin48.log", 1, 7, 991867988, 0),
        ("gpsd_ublox-neo-m9n-nmea.log", 1, 61, 1594507065, 0),
        ("mappymatch_test_trace.gpx", 1, 778, None, None),
        ("pixel4.nmea", 1, 1737, 1589494246, 30),
        ("porto-taxi.csv", 148, 8733, 1399392858, None),
    ],
)
def test_real_logs(name, ids, rows, first_time, top_speed):
    traces = list(read_traces(REAL_LOGS / name))
    assert len({trace.trace_id for trace in traces}) == ids
    assert sum(np.isfinite(trace.lat).sum() for trace in traces) == rows
    time, speed = traces[0].time, traces[0].speed
    assert (None if time is None else int(time[0])) == first_time
    assert (None if speed is None else speed.max()) == pytest.approx(top_speed, abs=2)
