"""Writing then reading loses nothing, and no damage to a file gives anything but traces or a message."""

import gzip
import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapmatch import Trace, read_traces, write_traces
from mapmatch.traces.trace import SENSORS
from roadnets import InputError

TOLERANCES = {"time": 1e-3, "lat": 2e-7, "lon": 2e-7}


def drive(trace_id="car", seed=0, count=30, lat=48.0, lon=11.0, start=1.7e9):
    random = np.random.default_rng(seed)
    speed, yaw_rate = random.uniform(5, 20, count), random.uniform(-3, 3, count)
    heading = (random.uniform(0, 360) + np.cumsum(yaw_rate)) % 360
    north, east = (np.cumsum(speed * part(np.radians(heading))) / 111_195 for part in (np.cos, np.sin))
    outage = np.where((random.random(count) < 0.2) & (np.arange(count) > 0), np.nan, 0)
    return Trace(
        start + np.arange(count),
        lat + north + outage,
        (lon + east / np.cos(np.radians(lat)) + outage + 180) % 360 - 180,
        heading + outage,
        speed + outage,
        accuracy=random.uniform(1, 9, count) + outage,
        wheel_speed=speed,
        yaw_rate=yaw_rate,
        dead_reckoned=(random.random(count) < 0.3) + outage,
        trace_id=trace_id,
    )


IDS = st.text(st.sampled_from('0017aé中 ,;"<&=-$*#'), min_size=1, max_size=20).filter(
    lambda s: s == s.strip()
)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".gpx", ".nmea"])
@given(
    st.lists(IDS, min_size=1, max_size=3, unique=True),
    st.integers(0, 999),
    st.integers(1, 60),
    st.floats(-80, 80),
    st.floats(-180, 180),
    st.floats(7e8, 2e9) | st.just(1_704_067_190.0),
)
def test_round_trip(tmp_path_factory, suffix, ids, seed, count, lat, lon, start):
    file = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    written = [drive(name, seed + number, count, lat, lon, start) for number, name in enumerate(ids)]
    write_traces(file, written)
    for before, after in zip(written, read_traces(file), strict=True):
        assert after.trace_id == before.trace_id
        rows = np.isfinite(before.lat) if suffix == ".gpx" else slice(None)
        for name in SENSORS:
            expected, found = getattr(before, name)[rows], getattr(after, name)
            if name == "dead_reckoned" and found is None:
                found = np.zeros(len(after), bool)
            tolerance = TOLERANCES.get(name, 0.01) if suffix in (".gpx", ".nmea") else 0
            np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=name)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for suffix in (".csv", ".parquet", ".gpx", ".nmea"):
        write_traces(folder / f"log{suffix}", [drive("a", count=15), drive("b", count=3)])
    shapes = [
        {"type": "LineString", "coordinates": [[2, 1], [2, 1.1]]},
        {"type": "Point", "coordinates": [2, 1]},
    ]
    features = [{"id": 1, "properties": {"times": [1, 2], "speed": 3}, "geometry": shape} for shape in shapes]
    texts = {
        "lines.geojson": json.dumps({"features": features}),
        "points.geojson": json.dumps({"features": features[1:] * 2}),
        "porto.csv": 'TRIP_ID,TIMESTAMP,POLYLINE\n1,1399392858,"[[-8.6,41.1],[-8.7,41.2]]"\n2,5,"[[1,2]]"\n',
        "dates.csv": "Date;Time;Lat;Lon\n13/03/2024;2:30:00 PM;41,1;8,6W\n14 Mar 2024;14:30 +01;41,2;8W\n",
        "taxi.txt": "1,2008-02-02 15:36:08,116.5,39.9\n1,2008-02-02 15:46:08,116.6,39.9\n",
        "wkt.csv": 'id,t,wkt\n1,2,"LINESTRING (1 2, 3 4)"\n1,3,POINT (1 2)\n',
        "phone.txt": "# Fix,Provider,Lat,Lon,Accuracy,(UTC)TimeInMs\nFix,gps,1,2,3,1201966568000\n",
    }
    contents = {file.name: file.read_bytes() for file in folder.iterdir()}
    contents |= {name: text.encode() for name, text in texts.items()}
    return contents | {"log.csv.gz": gzip.compress(contents["log.csv"], mtime=0)}


SCRAPS = [
    b'"',
    b",",
    b";",
    b"\n",
    b"\0",
    b"\xff\xfe",
    b"[",
    b"]",
    b"{}",
    b"null",
    b"-",
    b"e999",
    b"9" * 30,
    b" ",
    b":",
]


def damaged(content, random):
    for _ in range(random.integers(1, 5)):
        at, length = random.integers(len(content) + 1), random.choice([0, 1, 1, 3, 20, 10**6])
        scrap = [b"", random.bytes(2), SCRAPS[random.integers(len(SCRAPS))]][random.integers(3)]
        content = content[:at] + scrap + content[at + length :]
    return content


def test_damaged_files_give_traces_or_a_short_message(samples, tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    for name, content in sorted(samples.items()) * 40:
        (tmp_path / name).write_bytes(damaged(content, random))
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                assert all(len(trace) for trace in read_traces(tmp_path / name))
            outcomes.add("read")
        except InputError as error:
            assert name in str(error)
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
