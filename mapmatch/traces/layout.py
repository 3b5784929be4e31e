"""What a log's columns mean, worked out from their names and a sample of their values."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces import names
from mapmatch.traces.arrow import Column, as_text, flat, is_text, joined
from mapmatch.traces.clock import Clock, find_clock
from mapmatch.traces.datums import in_degrees, is_wgs84, to_wgs84
from mapmatch.traces.formats.source import LINE, OWN_UNITS, PLACE_IN_LINE, PROBLEM, Source
from mapmatch.traces.numbers import is_blank, read_degrees, read_numbers
from mapmatch.traces.settings import ReadSettings
from mapmatch.traces.trace import SENSORS
from mapmatch.traces.units import FACTORS, Movement
from mapmatch.validation import flag_name
from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError

KEY_SEPARATOR = "\x1f"
_IMPOSSIBLE_M_S = 100.0


@dataclass
class Layout:
    """columns: the column of each role but time and id. units: the unit of those that have several."""

    columns: dict[str, str]
    degree_unit: str = "deg"
    crs: str | None = None
    decimal_comma: bool = False
    id_columns: list[str] = field(default_factory=list)
    clock: Clock | None = None
    interval_s: float | None = None
    units: dict[str, str] = field(default_factory=dict)
    zero_means_no_heading: bool = False
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # notes that the user may want to act on
    has_untold_units: bool = False  # a larger sample might tell them

    def __str__(self) -> str:
        parts = []
        if self.id_columns:
            parts.append(f"trace from {' and '.join(self.id_columns)}")
        if self.clock:
            parts.append(f"time from {self.clock}")
        if self.interval_s:
            parts.append(f"a fix every {self.interval_s:g} s")
        elif not self.clock:
            parts.append("no times")
        unit = "" if self.degree_unit == "deg" else f" in {self.degree_unit}"
        system = f" in {names.shortened(self.crs)}" if self.crs else ""
        parts.append(f"position from {self.columns['lat']}, {self.columns['lon']}{unit}{system}")
        for role, column in self.columns.items():
            if role not in ("lat", "lon"):
                origin = "" if names.plain(column) == names.plain(role) else f" from {column}"
                unit = f" in {self.units[role]}" if role in self.units else ""
                parts.append(role.replace("_", " ") + origin + unit)
        return "; ".join(parts + self.notes + self.doubts)

    def keys(self, table: pa.Table) -> pa.Array:
        """Text that is the same for the rows of one trace."""
        parts = [_tidy_id(table[name]) for name in self.id_columns]
        parts += [as_text(table[LINE])] if LINE in table.column_names else []
        return joined(*parts, separator=KEY_SEPARATOR) if parts else pa.repeat("", len(table))

    def read(self, table: pa.Table) -> dict[str, Floats]:
        """Each role's values, in the units of a `Trace`."""
        values = self._positions(table)
        if self.clock:
            values["time"] = self.clock.read(table)
        if self.interval_s and PLACE_IN_LINE in table.column_names:
            values["time"] = values.get("time", 0.0) + self.interval_s * read_numbers(table[PLACE_IN_LINE])
        for role, name in self.columns.items():
            if role == "dead_reckoned":
                marked = pc.match_substring_regex(as_text(table[name]), r"(?i)^\s*(1|1\.0|t|true|y|yes)\s*$")
                values[role] = read_numbers(marked)
            elif role not in values:
                numbers = read_numbers(table[name], self.decimal_comma)
                numbers[self._mean_unknown(role, numbers)] = np.nan
                values[role] = numbers * FACTORS[role][self.units[role]] if role in self.units else numbers
        return values

    def problems(self, table: pa.Table, values: dict[str, Floats]) -> pa.Array:
        """Why a row's position or time is of no use; null for a good row."""
        found = flat(table[PROBLEM]) if PROBLEM in table.column_names else pa.nulls(len(table), pa.string())
        lat, lon = self.columns["lat"], self.columns["lon"]
        checks = [
            (lat, "latitude", ~(np.abs(values["lat"]) <= 90)),
            (lon, "longitude", ~(np.abs(values["lon"]) <= 180)),
        ]
        if self.clock and np.isfinite(values["time"]).any():
            checks.append((self.clock.column, "time", np.isnan(values["time"])))
        for name, meaning, is_bad in checks:
            if is_bad.any():
                cells = as_text(table[name].filter(is_bad))
                wrong = joined(f"{meaning} ", pc.utf8_slice_codeunits(cells, 0, 40), " is not valid")
                reasons = pc.if_else(
                    is_blank(cells), "no time" if meaning == "time" else "no position", wrong
                )
                found = pc.coalesce(found, pc.replace_with_mask(found, pa.array(is_bad), reasons))
        return found

    def _positions(self, table: pa.Table) -> dict[str, Floats]:
        lat, lon = (
            in_degrees(_coordinates(table, self.columns[role]), self.degree_unit) for role in ("lat", "lon")
        )
        unusable = (lat == 0) & (lon == 0)  # what receivers report before their first fix
        if PROBLEM in table.column_names and table[PROBLEM].null_count < len(table):
            unusable |= np.asarray(table[PROBLEM].is_valid())
        lat[unusable] = lon[unusable] = np.nan
        if self.crs:
            lon, lat = to_wgs84(lon, lat, self.crs)
        return {"lat": lat, "lon": np.where((lon > 180) & (lon <= 360), lon - 360, lon)}

    def _mean_unknown(self, role: str, numbers: Floats) -> np.ndarray:
        if role == "heading":
            return (numbers == -1) | (np.abs(numbers) > 360) | ((numbers == 0) & self.zero_means_no_heading)
        return numbers <= 0 if role == "accuracy" else (numbers < 0) & (role == "speed")


def find_layout(source: Source, sample: pa.Table, settings: ReadSettings) -> Layout:
    columns = sample.column_names
    found = {role: named[0] for role in SENSORS[1:] if (named := _filled(role, sample, settings))}
    layout = Layout({role: named.column for role, named in found.items()}, notes=list(source.notes))
    layout.crs = settings.crs if settings.crs and not is_wgs84(settings.crs) else None
    lat = sample[layout.columns["lat"]]
    layout.decimal_comma = is_text(lat) and bool(
        pc.any(pc.match_substring_regex(lat[:1000], r"\d,\d")).as_py()
    )
    layout.degree_unit = settings.degree_unit or _degree_unit(layout, sample, found["lat"].unit)
    layout.interval_s = settings.interval_s
    layout.clock = find_clock(sample, source.parts, settings, layout.decimal_comma)
    if layout.clock and (PLACE_IN_LINE not in columns or "time_column" in source.settings):
        layout.interval_s = None
    elif PLACE_IN_LINE in columns and not layout.interval_s:
        layout.clock = None  # it is the time of a whole line

    values = layout.read(sample)
    layout.id_columns = _id_columns(sample, values, settings)
    movement = Movement.of(values, _numbered(layout.keys(sample)))
    if layout.clock and layout.clock.unit_is_assumed and (unit := _finer_time_unit(movement)):
        layout.clock = replace(layout.clock, unit=unit)
        movement = Movement.of(layout.read(sample), _numbered(layout.keys(sample)))
    is_own_format = columns[:4] == ["trace_id", "time", "lat", "lon"]
    for role in FACTORS:
        if role in found:
            usual = OWN_UNITS[role] if is_own_format or role in ("heading", "yaw_rate") else None
            _settle_unit(layout, role, movement, settings, found[role].unit or source.units.get(role), usual)
    layout.zero_means_no_heading = "heading" in layout.units and movement.zero_means_no_heading()
    return layout


def _filled(role: str, sample: pa.Table, settings: ReadSettings) -> list[names.Named]:
    """A role's candidates. Columns of words, such as a bus's `direction`, are passed over."""
    found = names.chosen(role, sample.column_names, settings)
    if role in ("lat", "lon", "dead_reckoned") or getattr(settings, f"{role}_column"):
        return found
    cells = [sample[named.column].drop_null()[:100] for named in found]
    return [
        n
        for n, c in zip(found, cells, strict=True)
        if np.isfinite(read_numbers(c)).any() or is_blank(c).all()
    ]


def _coordinates(table: pa.Table, name: str) -> Floats:
    degrees = read_degrees(table[name])
    after = table.column_names[table.column_names.index(name) + 1 :][:1]
    if after and names.plain(after[0]) in ("ns", "ew", "latdir", "londir"):
        is_negative = pc.match_substring_regex(as_text(table[after[0]]), r"^\s*[SWsw]").fill_null(False)
        degrees = np.where(is_negative, -np.abs(degrees), degrees)
    return degrees


def _degree_unit(layout: Layout, sample: pa.Table, unit_in_name: str | None) -> str:
    if layout.crs or unit_in_name not in (None, "deg"):
        return unit_in_name or "deg"
    lat_name, lon_name = layout.columns["lat"], layout.columns["lon"]
    lat, lon = np.abs(read_degrees(sample[lat_name])), np.abs(read_degrees(sample[lon_name]))
    usable = lat + lon > 0
    if not usable.any():
        for name, numbers in ((lat_name, lat), (lon_name, lon)):
            if np.isnan(numbers).all() and len(cells := sample[name].filter(~is_blank(sample[name]))):
                raise InputError(f"`{names.shortened(cells[0])}` in the column `{name}` is no coordinate.")
        return "deg"
    north, east = np.median(lat[usable]), np.median(lon[usable])
    if north <= 90 and east <= 360:
        return "deg"
    if north <= 180 and east <= 90:
        raise InputError(
            f"`{lat_name}` holds values such as {north:.4f}, which no latitude reaches. If latitude and "
            f"longitude are swapped, give --lat-column {lon_name} --lon-column {lat_name}."
        )
    if (north > 9e7 or east > 1.8e8) and north <= 9e8 and east <= 1.8e9 and "position" not in lat_name:
        return "e7"
    raise InputError(
        f"`{lat_name}` and `{lon_name}` hold values such as {north:.0f} and {east:.0f}, not degrees. "
        "Give their system, such as --crs EPSG:32633, or their scale, such as --degree-unit e6."
    )


def _id_columns(sample: pa.Table, values: dict[str, Floats], settings: ReadSettings) -> list[str]:
    columns = sample.column_names
    if settings.id_column is not None:
        return names.named_columns("id_column", settings.id_column, columns)
    trips = [named.column for named in names.candidates("trip", columns)]
    vehicles = [named.column for named in names.candidates("vehicle", columns)]
    if LINE in columns or (trips and names.plain(trips[0]) == "traceid"):
        found = (trips + vehicles)[:1]
    else:  # a bare `id` often numbers the rows
        vehicles = [n for n in vehicles if names.plain(n) not in ("id", "uid") or _repeats(sample[n])]
        found = vehicles[:1] + trips[:1]
    for name in found:
        if is_text(sample[name]) and len(rounded := _matching(sample[name], r"^\d[.,]\d+[eE]\+\d\d$")):
            raise InputError(
                f"a spreadsheet has rounded the ids in `{name}`, such as {rounded[0]}, so traces cannot be "
                "told apart. Use the original file, or name another column with --id-column."
            )
    return found or list(_unnamed_id(sample, values))[:1]


def _tidy_id(column: Column) -> pa.Array:
    """Without the differences that cannot be seen."""
    text = as_text(column)
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\N{NO-BREAK SPACE}", " ")
    return pc.ascii_trim(text, " \t\r\n\0")


def _matching(column: Column, pattern: str) -> Column:
    return column[:1000].filter(pc.match_substring_regex(column[:1000], pattern))


def _repeats(column: Column) -> bool:
    return len(as_text(column).unique()) <= 0.8 * len(column)


def _unnamed_id(sample: pa.Table, values: dict[str, Floats]) -> Iterator[str]:
    """If the fixes leap about as no one vehicle could, the columns that make sense of them."""

    def leaps(trace: Ints) -> float:
        seconds, speeds = Movement.of(values, trace).speeds()
        return (
            float(np.mean(speeds[np.isfinite(seconds)] > _IMPOSSIBLE_M_S))
            if np.isfinite(seconds).any()
            else 0.0
        )

    if (together := leaps(np.zeros(len(sample), int))) > 0.1:
        groups = {name: _numbered(as_text(sample[name]).fill_null("")) for name in sample.column_names[:50]}
        for name in sorted(groups, key=lambda name: groups[name].max()):
            if 0 < groups[name].max() < len(sample) / 3 and leaps(groups[name]) < together / 10:
                yield name


def _numbered(keys: pa.Array) -> Ints:
    return keys.dictionary_encode().indices.to_numpy()


def _finer_time_unit(movement: Movement) -> str | None:
    """Times that count from an unknown start are not seconds if the vehicle would then barely move."""
    seconds, speeds = movement.speeds()
    usable = seconds > 0
    if usable.sum() < 3 or np.median(seconds[usable]) < 10:
        return None
    brisk = np.quantile(speeds[usable], 0.9)
    finer = {"ms": 1e3, "us": 1e6, "ns": 1e9}
    return next((unit for unit, factor in finer.items() if 1 < brisk * factor < 70), None)


def _settle_unit(
    layout: Layout,
    role: str,
    movement: Movement,
    settings: ReadSettings,
    stated: str | None,
    usual: str | None,
) -> None:
    """A sensor whose unit stays unknown is left out: the match is better without it than with it wrong."""
    given, verdict = getattr(settings, f"{role}_unit"), movement.judge(role)
    name, option = layout.columns[role], flag_name(f"{role}_unit")
    if given:
        layout.units[role] = given
        if verdict and verdict.is_clear and given not in verdict.units:
            likely = f"look like {verdict.units[0]}" if verdict.units else "disagree with them"
            layout.doubts.append(f"check {option}: beside the positions, the values in {name} {likely}")
    elif verdict and verdict.is_clear and verdict.units:
        layout.units[role] = stated if stated in verdict.units else verdict.units[0]
        if stated and stated not in verdict.units:
            layout.notes.append(f"the positions show that {name} is not in {stated}")
    elif (stated or usual) and not (verdict and verdict.is_clear):
        layout.units[role] = stated or usual or ""
    else:
        del layout.columns[role]
        if np.isfinite(movement.values[role]).any():
            cause = (
                "it disagrees with the positions" if verdict and verdict.is_clear else "its unit is unclear"
            )
            layout.doubts.append(f"{name} is not used, since {cause} (give {option})")
        layout.has_untold_units |= verdict is None
