"""Dates and times that are written as text."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces.arrow import Column, as_text, flat, joined
from mapmatch.traces.names import shortened
from mapmatch.traces.numbers import read_numbers
from roadnets.arrays import Bools, Floats
from roadnets.errors import InputError

DAY_S = 86_400.0
CLOCK = r"\d:\d\d"

_PARTS = (
    r"^(?:(?P<date>.*?)[T\s,_:-]+)??(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[AaPp]\.? ?[Mm]\b\.?)?(?P<rest>[^:]*|[^:]*[+-]\d\d?:\d\d[^:]*)$"
)
_RESPELLINGS = [
    (r"^(\d{4})(\d\d)(\d\d)[T _-]?(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6"),
    (r"([T ]\d\d?)[.-](\d\d)[.-](\d\d)(\.\d+|Z)?$", r"\1:\2:\3\4"),
    (r"^([^:]*\d)$", r"\1 00:00"),
]
_SHORT_DATE = r"(?:^|[^\d/.:-])(?P<date>\d\d?[/.-] ?\d\d?[/.-] ?(?:\d{4}|\d\d))(?:$|[^\d/.:-])"
_OFFSET = re.compile(r"(?:GMT|UTC)?\s*(?<!\d)([+-])(\d\d?):?(\d\d)?(?![\d/.-])")
# Abbreviations that mean several zones, such as CST, IST and BST, are left out.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2}
_ZONES |= {"EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def read_dates(column: Column, order: str | None, zone: str | None) -> Floats:
    """Seconds since 1970 UTC, or since midnight where there is no date. NaN for what cannot be read."""
    if pa.types.is_timestamp(column.type):
        return _from_stamps(flat(column), zone)
    text = as_text(column)
    for kind in (pa.timestamp("ns", "UTC"), pa.timestamp("ns")):
        try:
            text[:20].cast(kind)  # a failure costs as much as its cells
            return _from_stamps(text.cast(kind), zone)
        except pa.ArrowInvalid:
            continue
    return _from_any_spelling(text, order, zone)


def date_order(columns: Iterable[Column]) -> str | None:
    """The order of day and month that the dates allow. Stops at the first column that settles it."""
    dates: list[str] = []
    orders: list[str] = []
    for column in columns:
        found = pc.extract_regex(as_text(column), _SHORT_DATE).drop_null().field("date")
        dates = list(dict.fromkeys(dates + found.unique().to_pylist()))
        if not dates:
            return None
        orders = ["dmy"] if "." in dates[0] else ["dmy", "mdy"]
        if re.fullmatch(r"\d\d-\d\d-\d\d", dates[0]):
            orders.append("ymd")
        readable = {order: sum(_day(text, order) is not None for text in dates) for order in orders}
        orders = [order for order in orders if readable[order] == max(readable.values())]
        if len(orders) == 1:
            return orders[0]
    for text in dates:
        if len({_day(text, order) for order in orders}) > 1:
            choices = " or ".join(f"--date-order {order} ({_day(text, order)})" for order in orders)
            raise InputError(f"the date {text} could be day-first or month-first. Give {choices}.")
    return orders[0] if orders else None


def _from_stamps(stamps: pa.Array, zone: str | None) -> Floats:
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[stamps.type.unit]
    whole, fraction = np.divmod(stamps.cast(pa.int64()).fill_null(0).to_numpy(), per_second)
    seconds = np.where(
        stamps.is_valid().to_numpy(zero_copy_only=False), whole + fraction / per_second, np.nan
    )
    return seconds if stamps.type.tz else to_utc(seconds, zone)


def to_utc(local: Floats, zone: str | None) -> Floats:
    """In the hour that a change of clocks repeats, the order of the rows decides; if it cannot, NaN."""
    if zone is None:
        return local
    import pandas as pd

    whole = np.floor(np.where(np.abs(local) < 9e9, local, np.nan))
    stamps = pd.to_datetime(whole, unit="s")
    try:
        placed = stamps.tz_localize(zone, ambiguous="infer", nonexistent="NaT")
    except ValueError:
        placed = stamps.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    return local + (placed.tz_convert(None) - stamps).total_seconds().to_numpy()


def _from_any_spelling(text: pa.Array, order: str | None, zone: str | None) -> Floats:
    """The clock is read from every cell at once, and each distinct date and zone only once."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    text = pc.ascii_trim(text, " \t'")
    if not pc.all(pc.match_substring(text, ":"), min_count=0).as_py():
        for pattern, replacement in _RESPELLINGS:
            text = pc.replace_substring_regex(text, pattern, replacement)
    date_text, hour, minute, second, half, rest = pc.extract_regex(text, _PARTS).flatten()
    hours, minutes = read_numbers(hour), read_numbers(minute)
    seconds = read_numbers(joined("0", pc.replace_substring(second, ",", ".")))
    morning, afternoon = (_starts_with(half, letter) for letter in "ap")
    hours = np.where((morning | afternoon) & (hours <= 12), hours % 12 + 12 * afternoon, hours)
    clock = np.where((hours <= 24) & (minutes < 60) & (seconds < 61), hours * 3600 + minutes * 60, np.nan)
    days = joined(date_text, rest, separator="\0").dictionary_encode()
    known = [_midnight_and_offset(day, order, zone) for day in days.dictionary.to_pylist()]
    midnight, offset = np.reshape(known, (-1, 2))[days.indices.to_numpy()].T
    local = midnight + clock + seconds
    return np.where(np.isnan(offset), to_utc(local, zone), local - offset)


def _starts_with(text: pa.Array, letter: str) -> Bools:
    return pc.starts_with(pc.ascii_lower(text), letter).fill_null(False).to_numpy(zero_copy_only=False)


def _midnight_and_offset(text: str, order: str | None, zone: str | None) -> tuple[float, float]:
    before, _, after = text.partition("\0")
    after = re.sub(r"\(.*\)|\[.*\]", "", after)
    offset = np.nan
    if match := _OFFSET.search(after):
        offset = (int(match[2]) * 3600 + int(match[3] or 0) * 60) * (1 if match[1] == "+" else -1)
        after = re.sub(r"\b[A-Z]{3,4}\b", "", after.replace(match[0], ""))
    elif match := re.search(r"\b([Zz]|UTC|MEZ|MESZ|MSK|[A-Z]{2,3}T)\b", after):
        if match[1].upper() not in _ZONES and zone is None:
            raise InputError(f"the time zone `{shortened(match[1])}` is unclear. Name it with --timezone.")
        offset = _ZONES.get(match[1].upper(), np.nan) * 3600
        after = after.replace(match[0], "")
    written = f"{before} {after}".strip()
    if not written:
        return 0.0, offset
    day = _day(written, order)
    return np.nan if day is None else (day - date(1970, 1, 1)).days * DAY_S, offset


@lru_cache(4096)
def _day(text: str, order: str | None) -> date | None:
    """None for a date that is incomplete, or impossible in that order."""
    try:
        if re.search("[A-Za-z]{3}", text) and not re.search(_SHORT_DATE, text):
            from dateutil.parser import parse

            first, second = (
                parse(text, default=datetime(year, year % 10, year % 10)) for year in (2001, 2003)
            )
            return first.date() if first.date() == second.date() else None
        numbers = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
        order = "ymd" if len(numbers[0]) == 4 else order
        fields = dict(zip(order or "", map(int, numbers), strict=True))
        century = 0 if fields["y"] >= 100 else 1900 if fields["y"] >= 70 else 2000
        return date(century + fields["y"], fields["m"], fields["d"])
    except (ValueError, OverflowError, IndexError):
        return None
