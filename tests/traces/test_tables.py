"""Delimited text and data frames: the same drive, however it is saved, gives the same trace."""

import gzip

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from mapmatch import read_traces
from mapmatch.traces import log
from mapmatch.traces.datums import wgs84_to_bd09, wgs84_to_gcj02
from mapmatch.traces.formats import text
from mapmatch.traces.settings import ReadSettings
from roadnets import InputError

START = 1_710_513_000  # 2024-03-15 14:30 UTC
SECONDS = np.arange(120.0)
HEADING = (3 * SECONDS + 20) % 360
LAT = (41.15 + np.cumsum(10 * np.cos(np.radians(HEADING))) / 111_195).round(6)
LON = (-8.61 + np.cumsum(10 * np.sin(np.radians(HEADING))) / 83_730).round(6)
DRIVE = pd.DataFrame({"time": START + SECONDS, "lat": LAT, "lon": LON, "note": "Bürgerstraße"})
STAMPS = pd.to_datetime(DRIVE["time"], unit="s")
CLEAN = DRIVE.to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **settings):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_traces(tmp_path / name, **settings))

    return read


def assert_is_the_drive(traces):
    [trace] = traces
    np.testing.assert_allclose(trace.time, DRIVE["time"], rtol=0, atol=1e-3)
    np.testing.assert_allclose([trace.lat, trace.lon], [LAT, LON], rtol=0, atol=1e-7)


SAVED = {
    "semicolons": DRIVE.to_csv(index=False, sep=";", decimal=","),
    "tabs and utf-16": DRIVE.to_csv(index=False, sep="\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Fleet export, March\nlat,lon\n\n" + CLEAN,
    "empty rows": CLEAN.replace("e\n", "e\n\n,,,\n"),
    "comments": "# " + CLEAN.replace("\n", "\n# paused\n", 3),
    "joined files": DRIVE[:50].to_csv(index=False) + DRIVE[50:].to_csv(index=False),
    "units row": CLEAN.replace("\n", "\ns,deg,deg,\n", 1),
    "padding": CLEAN.replace(",", ", "),
    "spaces": CLEAN.replace(",", "  "),
    "trailing separators": CLEAN.replace("e\n", "e,\n"),
    "other names": CLEAN.replace("time,lat,lon", "GPS Time,Latitude (°),LONG"),
    "hemispheres": DRIVE.assign(lat=[f"{v}N" for v in LAT], lon=[f"W {-v}°" for v in LON]),
    "minutes": DRIVE.assign(lon=[f"8°{(-v - 8) * 60:.6f}'W" for v in LON]),
    "e7": DRIVE.assign(lat=(LAT * 1e7).round(), lon=(LON * 1e7).round()),
    "wkt": DRIVE[["time", "note"]].assign(WKT=gpd.points_from_xy(LON, LAT)),
    "one cell": DRIVE[["time", "note"]].assign(latlng=[f"{a}, {b}" for a, b in zip(LAT, LON, strict=True)]),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(read, way):
    traces = read(SAVED[way])
    assert_is_the_drive(traces)
    assert set(traces[0].extra["note"]) == {"Bürgerstraße"}


def test_gzip(read):
    assert_is_the_drive(read(gzip.compress(CLEAN.encode()), "log.tsv.gz"))


@pytest.mark.parametrize(
    ("spelling", "hours"),
    [
        ("%Y-%m-%dT%H:%M:%SZ", 0),
        ("%Y-%m-%d %H:%M:%S.000+05:30", 5.5),
        ("%Y/%m/%d %H:%M:%S -0800", -8),
        ("%d/%m/%Y %H:%M:%S", 0),
        ("%m/%d/%y %I:%M:%S %p", 0),
        ("%d.%m.%Y, %H:%M:%S,0 CET", 1),
        ("%d-%b-%Y %H:%M:%S", 0),
        ("%a %b %d %H:%M:%S UTC %Y", 0),
        ("%a %b %d %Y %H:%M:%S GMT+0100 (Central European Time)", 1),
        ("%d/%b/%Y:%H:%M:%S +0000", 0),
        ("%Y:%m:%d %H:%M:%S", 0),
        ("%Y%m%d%H%M%S", 0),
        ("%Y%m%dT%H%M%SZ", 0),
        ("%Y年%m月%d日 %H:%M:%S", 0),
    ],
)
def test_spellings_of_time(read, spelling, hours):
    assert_is_the_drive(read(DRIVE.assign(time=(STAMPS + pd.Timedelta(hours=hours)).dt.strftime(spelling))))


@pytest.mark.parametrize(
    "columns",
    [
        {"time": DRIVE["time"].astype(int) * 10**3},
        {"time": DRIVE["time"].astype(int) * 10**6},
        {"time": DRIVE["time"].astype(int) * 10**9},
        {"time": DRIVE["time"] / 86_400 + 25_569},
        {"time": DRIVE["time"].map("{:,.0f}".format)},
        {"time": STAMPS.dt.strftime("%H:%M:%S"), "Date": "15.03.2024"},
        {"time": STAMPS.dt.strftime("%H%M%S"), "date": "20240315"},
        {"time": SECONDS, "millis": DRIVE["time"] * 1000},
        {"time": None, "aufgezeichnet": STAMPS},
    ],
)
def test_numbers_and_columns_of_time(read, columns):
    assert_is_the_drive(read(DRIVE.assign(**columns)))


def test_milliseconds_since_switching_on_are_told_by_the_speed(read):
    np.testing.assert_array_equal(read(DRIVE.assign(time=SECONDS * 1000))[0].time, SECONDS)


def test_a_time_of_day_goes_on_past_midnight(read):
    clock = pd.to_datetime(86_340 + SECONDS, unit="s").strftime("%H:%M:%S")
    np.testing.assert_array_equal(read(DRIVE.assign(time=clock))[0].time, 86_340 + SECONDS)


def test_an_ambiguous_date_is_refused_unless_something_settles_it(read, monkeypatch):
    table = DRIVE.assign(time=STAMPS.dt.strftime("03/04/2024 %H:%M:%S"))
    with pytest.raises(InputError, match=r"03/04/2024.*--date-order dmy"):
        read(table)
    assert read(table, date_order="mdy")[0].time[0] == START - 11 * 86_400
    assert read(table.replace("^03/04", "03/03", regex=True))[0].time[0] == START - 12 * 86_400
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 500)
    table.loc[119, "time"] = "13/04/2024 10:00:00"
    assert read(table)[0].time[0] == START + 19 * 86_400


def test_local_times_through_a_change_of_clocks(read):
    seconds = 1_729_990_800 + 60 * (SECONDS - 60)
    local = pd.to_datetime(seconds, unit="s", utc=True).tz_convert("Europe/Berlin").tz_localize(None)
    np.testing.assert_array_equal(read(DRIVE.assign(time=local), timezone="Europe/Berlin")[0].time, seconds)


@pytest.mark.parametrize("per_m_s", [1, 3.6, 2.23694, 1.94384, 100])
def test_the_unit_of_speed_comes_from_the_positions(read, per_m_s):
    np.testing.assert_allclose(read(DRIVE.assign(speed=10 * per_m_s))[0].speed, 10, rtol=1e-4)


def test_speeds_on_some_rows_only_are_checked_but_sparse_fixes_overrule_nothing(read):
    [trace] = read(DRIVE.assign(speed=np.where(SECONDS % 2, np.nan, 36)))
    assert trace.speed[0] == pytest.approx(10)
    assert read(DRIVE[::59].assign(speed_mps=12))[0].speed[0] == 12


def test_a_speed_that_cannot_be_checked_is_not_guessed(read):
    parked = DRIVE.assign(lat=41.15, lon=-8.61, speed=3.6)
    with pytest.warns(UserWarning, match="--speed-unit"):
        [trace] = read(parked)
    assert trace.speed is None
    assert trace.extra["speed"][0] == 3.6
    assert read(parked, speed_unit="km/h")[0].speed[0] == pytest.approx(1)
    assert read(parked.rename(columns={"speed": "Speed [km/h]"}))[0].speed[0] == pytest.approx(1)
    with pytest.warns(UserWarning, match="look like km/h"):
        assert read(DRIVE.assign(speed=36), speed_unit="m/s")[0].speed[0] == 36


def test_headings_and_yaw_rates_are_checked_too(read):
    [trace] = read(DRIVE.assign(course=np.radians(HEADING), yaw_rate=-np.radians(3)))
    np.testing.assert_allclose([trace.heading, trace.yaw_rate], [HEADING, np.full(120, 3)])
    gappy = np.where((SECONDS > 20) & (SECONDS < 50), 0, HEADING)
    np.testing.assert_array_equal(np.isnan(read(DRIVE.assign(heading=gappy))[0].heading), gappy == 0)
    with pytest.warns(UserWarning, match="disagrees"):
        assert read(DRIVE.assign(heading=(90 - HEADING) % 360))[0].heading is None


def fleet(column, ids):
    cars = [DRIVE.assign(**{column: name}, lat=LAT + 0.1 * number) for number, name in enumerate(ids)]
    return pd.concat(cars).sort_values("time", kind="stable")


@pytest.mark.parametrize("column", ["vehicle_id", "ID", "Kennzeichen"])
def test_interleaved_vehicles_keep_their_ids(read, column):
    ids = ["007", "7", "1399392858620000523", "1399392858620000524"]
    traces = read(fleet(column, ids))
    assert [trace.trace_id for trace in traces] == ids
    assert_is_the_drive(traces[:1])


def test_an_id_that_numbers_rows_is_no_trace_id_and_a_key_may_span_columns(read):
    assert_is_the_drive(read(DRIVE.assign(id=range(120))))
    traces = read(fleet("device", "ab").assign(subid=np.arange(240) // 120))
    assert [trace.trace_id for trace in traces] == ["a/0", "b/0", "a/1", "b/1"]


def test_chunks_hold_whole_traces_and_every_row_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 3000)
    monkeypatch.setattr(log, "CHUNK_ROWS", 100)
    table = pd.concat([fleet("id", ids) for ids in ("a", "bc", "d")]).assign(
        note='two\n"lines"', n=range(480)
    )
    table.to_csv(tmp_path / "log.csv", index=False)
    chunks = list(log.Log(tmp_path / "log.csv", ReadSettings(), "log").chunks())
    assert [chunk.trace_ids for chunk in chunks] == [["a"], ["b", "c"], ["d"]]
    assert [int(n) for chunk in chunks for n in chunk.table["n"].to_pylist()] == list(range(480))


def test_a_stray_quote_swallows_no_rows(read):
    assert_is_the_drive(read(CLEAN.replace("Bürger", '"Bürger', 1)))


def test_frames(tmp_path):
    local = DRIVE.assign(time=STAMPS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), mixed=[1, "a"] * 60)
    assert_is_the_drive(read_traces(local.set_index("time")))
    layer = gpd.GeoDataFrame({"t": STAMPS}, geometry=gpd.points_from_xy(LON, LAT), crs=4326).to_crs(3857)
    assert_is_the_drive(read_traces(layer))
    layer.to_parquet(tmp_path / "log.parquet")
    layer.to_file(tmp_path / "log.gpkg")
    layer.to_file(tmp_path / "log.geojson")
    for file in tmp_path.iterdir():
        assert_is_the_drive(read_traces(file))


def test_chinese_datums():
    lon, lat = np.array([116.404]), np.array([39.915])
    np.testing.assert_allclose(
        np.ravel(wgs84_to_gcj02(lon, lat)), [116.4102445, 39.9164043], rtol=0, atol=1e-7
    )
    for crs, shift in [("GCJ-02", wgs84_to_gcj02), ("bd09", wgs84_to_bd09)]:
        [trace] = read_traces(pd.DataFrame(dict(zip(["lon", "lat"], shift(lon, lat), strict=True))), crs=crs)
        np.testing.assert_allclose([trace.lon, trace.lat], [lon, lat], rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("time,lat,lon\n", "no rows"),
        ("time,north,east\n1,2,3\n", "--lat-column.*time, north, east"),
        ("1,41.1,-8.6\n2,41.1,-8.6\n", "no header.*--columns"),
        ("lat,lon\n116.3,40.0\n", "swapped.*--lat-column lon"),
        ("x,y\n532445.4,4557356.8\n", "--crs"),
        ("time,lat,lon\nsoon,41.1,-8.6\n", "`soon`.*--time-column"),
        ("time,lat,lon\n2024-03-15 10:00 CST,41.1,-8.6\n", "CST.*--timezone"),
        ("trip_id,lat,lon\n1.39939E+18,41.1,-8.6\n", "rounded the ids"),
        ("time,lat,lon\n1.71051E+12,41.1,-8.6\n", "rounded the times"),
        (b"PK\x03\x04", "Save it as CSV"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"log.csv: .*{message}"):
        read(content)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(log, "MAX_TRACE_FIXES", 100)
    with pytest.raises(InputError, match="120 fixes; the limit is 100"):
        read(CLEAN)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="limit of 1,000 characters"):
        read("lat,lon,note\n1,2," + "x" * 2000)
