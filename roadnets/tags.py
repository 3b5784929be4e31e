"""What OpenStreetMap's tags mean for a car, a bicycle and a walker."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from roadnets.errors import InputError
from roadnets.network import RoadClass
from roadnets.ways import Traits

Tags = Mapping[str, str]

USUAL_KMH = dict(zip(RoadClass, [110, 80, 60, 50, 40, 30, 30, 10, 15, 15, 20, 10], strict=True))
CLASS_OF_HIGHWAY = (
    {kind.name.lower(): kind for kind in RoadClass}
    | {f"{kind.name.lower()}_link": kind for kind in RoadClass if kind <= RoadClass.RESIDENTIAL}
    | dict.fromkeys(["road", "busway"], RoadClass.UNCLASSIFIED)
    | dict.fromkeys(["footway", "pedestrian", "steps", "bridleway", "corridor"], RoadClass.PATH)
)
LINK_KMH = 50
KMH_PER_UNIT = {"mph": 1.609344, "knots": 1.852}
KMH_OF_WORD = {"none": 130, "walk": 7, "living_street": 10, "urban": 50, "rural": 80}

YES = {"yes", "true", "1", "t", "y"}
NO = {"no", "false", "0", "f", "n"}
REVERSED = {"-1", "reverse"}
OPEN = {"yes", "designated", "permissive", "destination", "customers", "official"}
CLOSED = {
    *("no", "private", "restricted", "permit", "military", "dismount", "use_sidepath"),
    *("agricultural", "forestry", "delivery", "emergency", "bus", "psv"),
}
MOTORWAYS = {"motorway", "motorway_link"}


class Profile(NamedTuple):
    modes: tuple[str, ...]  # the access keys that apply, the most specific first
    too_narrow: set[str]  # left out, unless tagged open to this very mode
    closed: set[str]  # kept as restricted, unless tagged open to this very mode
    top_kmh: float


PROFILES = {
    "car": Profile(
        ("motorcar", "motor_vehicle", "vehicle"),
        {"footway", "path", "cycleway", "steps", "bridleway", "corridor"},
        {"pedestrian", "busway"},
        200,
    ),
    "bike": Profile(
        ("bicycle", "vehicle"),
        {"corridor"},
        {*MOTORWAYS, "footway", "pedestrian", "steps", "bridleway", "busway"},
        20,
    ),
    "foot": Profile(("foot",), set(), {*MOTORWAYS, "busway"}, 5),
}

_MODES = sorted({mode for profile in PROFILES.values() for mode in profile.modes})
WAY_KEYS = (
    *("highway", "area", "access", "service", "motorroad", "junction", "tunnel", "bridge", "layer", "oneway"),
    *("maxspeed", "maxspeed:forward", "maxspeed:backward", "cycleway", "cycleway:left", "cycleway:right"),
    *_MODES,
    *(f"oneway:{mode}" for mode in _MODES),
)


def check_profile(profile: str) -> None:
    if profile not in PROFILES:
        raise InputError(f"There is no profile {profile!r}. Choose one of {', '.join(PROFILES)}.")


def usual_speed(road_class: RoadClass, link: bool = False) -> float:
    """Metres a second."""
    return (min(USUAL_KMH[road_class], LINK_KMH) if link else USUAL_KMH[road_class]) / 3.6


def way_traits(tags: Tags, profile: str) -> Traits | None:
    """None for a way that this profile cannot use even by breaking a rule. Reads only `WAY_KEYS`."""
    rules, highway = PROFILES[profile], tags.get("highway", "")
    if highway not in CLASS_OF_HIGHWAY or (tags.get("area") == "yes" and profile == "car"):
        return None
    permission = next((_is_open(tags[mode]) for mode in rules.modes if mode in tags), None)
    if highway in rules.too_narrow and not permission:
        return None
    if permission is None:
        permission = _is_open(tags.get("access", "")) is not False and not _closed_by_kind(tags, profile)
    road_class, link = CLASS_OF_HIGHWAY[highway], highway.endswith("_link")
    direction = _direction(tags, profile)
    return Traits(
        road_class=road_class,
        link=link,
        speed=min(_speed_limit(tags) or usual_speed(road_class, link), rules.top_kmh / 3.6),
        forward=direction >= 0,
        backward=direction <= 0,
        tunnel=tags.get("tunnel", "no") not in NO,
        bridge=tags.get("bridge", "no") not in NO,
        layer=int(found[0]) if (found := re.match(r"[-+]?[0-9]{1,2}\b", tags.get("layer", ""))) else 0,
        restricted=not permission,
    )


def _values(text: str) -> set[str]:
    return {value.strip() for value in text.split(";")}


def _is_open(access: str) -> bool | None:
    values = _values(access)
    return True if values & OPEN else False if values & CLOSED else None


def _closed_by_kind(tags: Tags, profile: str) -> bool:
    if tags["highway"] in PROFILES[profile].closed:
        return True
    return tags.get("service") == "emergency_access" if profile == "car" else tags.get("motorroad") == "yes"


def _direction(tags: Tags, profile: str) -> int:
    """1 along the way only, -1 against it only, 0 both."""
    keys = [f"oneway:{mode}" for mode in PROFILES[profile].modes] + ([] if profile == "foot" else ["oneway"])
    lanes = (tags.get(key, "") for key in ("cycleway", "cycleway:left", "cycleway:right"))
    if profile == "bike" and any(lane.startswith("opposite") for lane in lanes):
        return 0
    for key in keys:
        if key in tags:  # "reversible" and "alternating" are driven both ways
            return 1 if tags[key] in YES else -1 if tags[key] in REVERSED else 0
    implied = tags["highway"] == "motorway" or tags.get("junction") in ("roundabout", "circular")
    return int(implied and profile != "foot")


def _speed_limit(tags: Tags) -> float:
    """The highest limit that the tags name, in m/s; zero if they name none."""
    text = ";".join(tags.get(key, "") for key in ("maxspeed", "maxspeed:forward", "maxspeed:backward"))
    numbers = re.findall(r"([0-9]+(?:\.[0-9]+)?) *(mph|knots)?", text)
    limits = [float(number) * KMH_PER_UNIT.get(unit, 1.0) for number, unit in numbers]
    limits += [KMH_OF_WORD.get(value.rpartition(":")[2], 0) for value in _values(text)]
    return max(limits) / 3.6


_TURNS = ("left_turn", "right_turn", "straight_on", "u_turn")
_RESTRICTIONS = {"no_entry", "no_exit", *(f"{rule}_{turn}" for rule in ("no", "only") for turn in _TURNS)}
_TIMES = ("day_on", "day_off", "hour_on", "hour_off", "date_on", "date_off", "time", "opening_hours")


def restriction_kind(tags: Tags, profile: str) -> str | None:
    """Such as "no_left_turn", if the relation binds this profile at all times."""
    modes = PROFILES[profile].modes
    keys = [f"restriction:{mode}" for mode in modes]
    if tags.get("type") not in ("restriction", *keys):
        return None
    if profile != "foot" or tags["type"] in keys:
        keys.append("restriction")
    at_times = any(key in tags for key in (*_TIMES, *(f"{key}:conditional" for key in keys)))
    if at_times or _values(tags.get("except", "").replace(",", ";")) & set(modes):
        return None
    kind = next((tags[key] for key in keys if key in tags), None)
    return kind if kind in _RESTRICTIONS else None
