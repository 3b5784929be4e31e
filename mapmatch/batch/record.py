"""match.json: what was matched, on which roads and how."""

import json
from pathlib import Path
from typing import Any

from mapmatch.validation import validated
from roadnets.errors import InputError
from roadnets.network_settings import NetworkSettings

RECORD_FILE = "match.json"
PROBLEMS_FILE = "problems.csv"
VERSION = 1


def write_record(folder: Path, network: NetworkSettings, **parts: Any) -> str:
    where = network.model_dump(exclude_unset=True)
    if network.source and Path(network.source).expanduser().exists():
        where["source"] = str(Path(network.source).expanduser().resolve())
    text = json.dumps({"version": VERSION, "network": where, **parts}, indent=2)
    (folder / RECORD_FILE).write_text(text + "\n")
    return text


def recorded_network(folder: Path, source: str | None = None) -> NetworkSettings:
    """The roads of a saved match. `source` stands in for the recorded map."""
    file = folder / RECORD_FILE
    try:
        where = dict(json.loads(file.read_bytes())["network"])
    except (OSError, ValueError, KeyError, TypeError):
        if source is None:
            raise InputError(f"{file} is missing or damaged. Name the match's map with --network.") from None
        where = {}
    if source is not None:
        where |= {"source": source, "place": None, "bbox": None}
    return validated(NetworkSettings, where, str(file))
