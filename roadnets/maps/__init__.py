"""The maps that need no file and no download."""

from pathlib import Path

EXTRACTS = {
    "helsinki": "Central Helsinki: a dense grid with one-way streets, signals and tunnels",
    "kotka": "A suburb of Kotka, Finland, with a motorway junction",
}
GENERATED = {
    "grid": "Generated: a town of straight streets",
    "parallel-roads": "Generated: roads side by side, joined now and then",
    "tunnel-fork": "Generated: a tunnel with a fork inside",
}


def bundled_maps() -> dict[str, str]:
    """The names that `roadnets.load` takes, each with a line about it."""
    return EXTRACTS | GENERATED


def extract_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.osm.pbf")
