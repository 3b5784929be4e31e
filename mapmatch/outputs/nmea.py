"""NMEA 0183 sentences, as a receiver with dead reckoning would send them."""

import math
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from mapmatch.traces.formats.nmea import TRACE_MARK
from mapmatch.traces.trace import SENSORS, Trace, sensor_columns
from mapmatch.traces.units import KNOT


def write_nmea(file: Path, traces: Iterable[Trace]) -> None:
    """RMC and GGA for each row, void where it has no position; GST, VBW and ROT for the other sensors."""
    with file.open("w", encoding="ascii", newline="\r\n") as stream:
        for trace in traces:
            bodies = list(_sentences(trace))
            starts = np.cumsum([0, *map(len, bodies[:-1])])
            checksums = np.bitwise_xor.reduceat(np.frombuffer("".join(bodies).encode(), np.uint8), starts)
            stream.writelines(map("${}*{:02X}\n".format, bodies, checksums.tolist()))


def _sentences(trace: Trace) -> Iterator[str]:
    yield f"GPTXT,01,01,02,{TRACE_MARK}{quote(str(trace.trace_id), safe='')}"
    columns = sensor_columns([trace])
    missing = np.full(len(trace), np.nan)
    rows = zip(*(columns.get(name, missing).tolist() for name in SENSORS), strict=True)
    for seconds, lat, lon, heading, speed, accuracy, wheel_speed, yaw_rate, dead_reckoned in rows:
        clock, date = _clock_and_date(seconds)
        if abs(lat) <= 90 and abs(lon) <= 180:
            place = f"{_angle(lat, 2, 'NS')},{_angle(lon, 3, 'EW')}"
            status, quality, mode = ("A", 6, "E") if dead_reckoned == 1 else ("A", 1, "A")
        else:
            place, status, quality, mode = ",,,", "V", 0, "N"
        motion = f"{_field(speed / KNOT, 3)},{_field(heading % 360, 2)}"
        yield f"GPRMC,{clock},{status},{place},{motion},{date},,,{mode}"
        yield f"GPGGA,{clock},{place},{quality},,,,M,,M,,"
        if math.isfinite(accuracy):
            yield f"GPGST,{clock},,,,,{accuracy:.2f},{accuracy:.2f},"
        if math.isfinite(wheel_speed):
            yield f"IIVBW,,,V,{wheel_speed / KNOT:.4f},0.0,A"
        if math.isfinite(yaw_rate):
            yield f"IIROT,{yaw_rate * 60:.3f},A"


def _clock_and_date(seconds: float) -> tuple[str, str]:
    if not math.isfinite(seconds):
        return "", ""
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    clock, date = time.strftime("%H%M%S %d%m%y", time.gmtime(whole)).split()
    return f"{clock}.{milliseconds:03d}", date


def _angle(degrees: float, digits: int, sides: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 6_000_000), 6_000_000)
    return f"{whole:0{digits}d}{minutes / 100_000:08.5f},{sides[degrees < 0]}"


def _field(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}" if math.isfinite(value) else ""
