"""Logs of Android's GnssLogger: many kinds of record, with their column names in comments."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces import names
from mapmatch.traces.formats.delimited import Dialect, parse_block
from mapmatch.traces.formats.source import OWN_UNITS, Source, whole
from mapmatch.traces.formats.text import TextFile
from mapmatch.traces.numbers import read_numbers
from roadnets.errors import InputError

HEADER = re.compile(r"^#\s*Fix,\s*Provider,[^\r\n]*", re.MULTILINE)
_RADIUS_68_IN_SIGMAS = 1.51


def read_gnsslogger(text: TextFile) -> Source:
    header = HEADER.search(text.start)
    assert header is not None
    dialect = Dialect(",", names.distinct(name.strip() for name in header[0].lstrip("# ").split(",")))
    blocks = ("".join(re.findall(r"\nFix,.*", "\n" + block))[1:] + "\n" for block in text.blocks())
    table = pa.concat_tables(parse_block(block, dialect) for block in blocks).drop_columns("Fix")
    providers = pc.utf8_lower(table["Provider"])
    present = providers.drop_null().unique().to_pylist()
    if not present:
        raise InputError("this GnssLogger file has no Fix records. Switch on Location in the app.")
    best = next((name for name in ("gps", "flp", "fused") if name in present), present[0])
    notes = [f"only the fixes of the provider {best}"] if len(present) > 1 else []
    table = table.filter(pc.equal(providers, best))
    for named in names.candidates("accuracy", table.column_names)[:1]:
        sigma = read_numbers(table[named.column]) / _RADIUS_68_IN_SIGMAS
        table = table.append_column("sigma_m", pa.array(sigma.round(2), from_pandas=True))
    settings: dict[str, object] = {"accuracy_column": "sigma_m"} if "sigma_m" in table.column_names else {}
    if "(UTC)TimeInMs" in table.column_names:
        settings["time_column"] = "(UTC)TimeInMs"
    return Source("GnssLogger", whole(table), settings, OWN_UNITS, notes)
