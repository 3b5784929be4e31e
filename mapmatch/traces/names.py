"""The names that logs give their columns."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from mapmatch.traces.settings import NOT_USED, ReadSettings
from mapmatch.validation import flag_name
from roadnets.errors import InputError

# Without case, spaces or punctuation; the best name of each role comes first.
_NAMES = {
    "lat": "lat latitude lati breitengrad breite latitud latitudine 纬度 緯度 широта y northing",
    "lon": "lon lng longitude long longi längengrad länge longitud longitudine 经度 経度 долгота x easting",
    "time": "time timestamp datetime utctime timeinms unixtime epoch unix utc ts t fixtime devicetime "
    "recordedat times timestamps coordtimes millis milliseconds seconds elapsed elapsedtime zeit "
    "zeitstempel uhrzeit heure hora 时间 время",
    "date": "date utcdate datum fecha day 日期 дата",
    "heading": "heading course bearing cog azimuth courseoverground direction track kurs 方向",
    "speed": "speed velocity spd sog groundspeed vel geschwindigkeit vitesse velocidad 速度 скорость",
    "accuracy": "accuracy horizontalaccuracy hacc haccuracy",
    "wheel_speed": "wheelspeed odometerspeed odospeed",
    "yaw_rate": "yawrate turnrate headingrate",
    "dead_reckoned": "deadreckoned",
    "trip": "traceid tripid trackid trajectoryid trajid journeyid rideid driveid orderid sessionid subid "
    "trace trip trajectory",
    "vehicle": "vehicleid deviceid taxiid carid agentid busid truckid unitid assetid driverid userid vehid "
    "vehicle device taxi car imei vin plate licenseplate uid id",
    "geometry": "geometry polyline geom wkt thegeom wkbgeometry linestring",
    "way": "wayid osmwayid osmid way edgeid linkid roadid",
    "length": "lengthm length",
    "pair": "latlon latlng latlong latitudelongitude",
}
_SPEEDS = {"m/s": "ms mps meterspersecond", "km/h": "kmh kph kmph", "mph": "mph", "knots": "kn kt kts knots"}
_DEGREES = {"deg": "deg degree degrees dd wgs84 degn dege n e ns ew", "e7": "e7", "e6": "e6", "e5": "e5"}
_UNITS: dict[str, dict[str, str]] = {
    "lat": _DEGREES | {"semicircles": "semicircles"},
    "lon": _DEGREES | {"semicircles": "semicircles"},
    "time": {
        "s": "s sec secs seconds",
        "ms": "ms millis",
        "us": "us micros",
        "ns": "ns nanos",
        "": "utc gmt",
    },
    "heading": {"deg": "deg degrees", "rad": "rad radians"},
    "speed": _SPEEDS | {"cm/s": "cms", "mm/s": "mms"},
    "wheel_speed": _SPEEDS | {"cm/s": "cms", "mm/s": "mms"},
    "yaw_rate": {"deg/s": "degs dps", "rad/s": "rads"},
    "accuracy": {"": "m meters metres"},
}
_PREFIX = re.compile(r"^(gps|gnss|position|location|pos|raw|wgs84|coords|vehicle)(?=.)")


class Named(NamedTuple):
    column: str
    unit: str | None  # if the name states one


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold().replace("°", "deg"))


def candidates(role: str, columns: Iterable[str]) -> list[Named]:
    """The columns whose names suit a role, best first."""
    found = [(hit[0], Named(column, hit[1])) for column in columns if (hit := _recognise(role, column))]
    return [named for _, named in sorted(found, key=lambda entry: entry[0])]


def chosen(role: str, columns: list[str], settings: ReadSettings) -> list[Named]:
    """The column that the settings name for a role, or else its candidates."""
    wanted = getattr(settings, f"{role}_column", None)
    if wanted is None:
        return candidates(role, columns)
    return [Named(name, _unit_in(role, name)) for name in named_columns(f"{role}_column", wanted, columns)]


def named_columns(setting: str, wanted: str, columns: list[str]) -> list[str]:
    if wanted == NOT_USED and wanted not in columns:
        return []
    by_plain_name = {plain(column): column for column in reversed(columns)}
    found = []
    for name in [wanted] if wanted in columns else wanted.split(","):
        if name not in columns and plain(name) not in by_plain_name:
            raise InputError(f"{flag_name(setting)}: there is no column `{name}`. {listed(columns)}")
        found.append(name if name in columns else by_plain_name[plain(name)])
    return found


def has_positions(columns: list[str], settings: ReadSettings) -> bool:
    def has(role: str) -> bool:
        wanted = getattr(settings, f"{role}_column", None)
        return bool(candidates(role, columns)) if wanted is None else plain(wanted) in map(plain, columns)

    return (has("lat") and has("lon")) or has("geometry") or has("pair")


def listed(columns: list[str]) -> str:
    shown = [shortened(column) for column in columns if not column.startswith("__")]
    return f"The columns are: {', '.join(shown[:20])}{', ...' * (len(shown) > 20)}."


def shortened(text: object) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(text)[:41])
    return text if len(text) <= 40 else text[:37] + "..."


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number the names that repeat, in any case, and name the blank ones."""
    used, result = {name.casefold() for name in taken}, []
    repeats: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        base = name = name or f"column_{position}"
        while name.casefold() in used:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}_{repeats[base]}"
        used.add(name.casefold())
        result.append(name)
    return result


@lru_cache(4096)
def _recognise(role: str, column: str) -> tuple[int, str | None] | None:
    if column.startswith("__") or len(column) > 80:
        return None
    spellings = _spellings(role)
    whole, unbracketed = plain(column), plain(re.sub(r"[(\[（].*", "", column))
    for penalty, name in enumerate(
        (whole, _PREFIX.sub("", whole), unbracketed, _PREFIX.sub("", unbracketed))
    ):
        if name in spellings:
            return 4 * spellings[name][0] + penalty, spellings[name][1]
    return None


@lru_cache
def _spellings(role: str) -> dict[str, tuple[int, str | None]]:
    spellings: dict[str, tuple[int, str | None]] = {}
    for rank, name in enumerate(_NAMES[role].split()):
        spellings.setdefault(name, (rank, "ms" if "milli" in name else None))
        for unit, endings in _UNITS.get(role, {}).items():
            for ending in endings.split():
                if len(name) > 1 or role == "time":
                    spellings.setdefault(name + ending, (rank, unit or None))
    return spellings


def _unit_in(role: str, column: str) -> str | None:
    hit = _recognise(role, column)
    return hit[1] if hit else None
