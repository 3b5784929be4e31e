"""Networks drawn in metres, for generators, tests and experiments."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Floats
from roadnets.building import build_with_origins
from roadnets.errors import InputError
from roadnets.extent import check_reach
from roadnets.frame import Frame
from roadnets.network import Network, RoadClass
from roadnets.tags import check_profile, usual_speed
from roadnets.ways import TRAITS, Restriction, Traits, Ways, number_ids, place_ids

DEFAULT_CENTRE = (11.0, 48.0)


@dataclass(frozen=True)
class Line:
    """One way: (k, 2) metres east and north of the centre."""

    points: ArrayLike
    _: KW_ONLY
    way_id: int | str | None = None  # by default its place in the list, from 1
    name: str = ""
    road_class: RoadClass = RoadClass.RESIDENTIAL
    speed: float | None = None  # m/s; by default what is usual for the class
    oneway: bool = False  # in the order of the points
    link: bool = False
    tunnel: bool = False
    bridge: bool = False
    layer: int = 0
    restricted: bool = False


def from_lines(
    lines: Iterable[Line | ArrayLike],
    *,
    centre: tuple[float, float] = DEFAULT_CENTRE,
    signals: ArrayLike = (),
    banned_turns: Sequence[tuple[int | str, tuple[float, float], int | str]] = (),
    profile: str = "car",
) -> Network:
    """Join lines where they share a vertex, to the millimetre. Roads keep the lines' order and direction.

    `centre` is (longitude, latitude), and `point_xy` is the metres given. `signals` are vertices with
    traffic signals. Each of `banned_turns` is (from way id, vertex, to way id).
    """
    check_profile(profile)
    given = [line if isinstance(line, Line) else Line(line) for line in lines]
    shapes = [_shape_of(line, number) for number, line in enumerate(given, 1)]
    ids = [number if line.way_id is None else line.way_id for number, line in enumerate(given, 1)]
    way_id, labels = number_ids(ids)
    number_of = dict(zip(ids, way_id.tolist(), strict=True))
    points = np.concatenate([np.empty((0, 2)), *shapes])
    check_reach(points)
    if unknown := {way for entry, _, to in banned_turns for way in (entry, to)} - number_of.keys():
        raise InputError(f"banned_turns names the way {unknown.pop()!r}, but no line has that way_id.")
    ways = Ways(
        way_id=way_id,
        way_labels=labels,
        name=[line.name for line in given],
        traits=np.array([_traits_of(line) for line in given], TRAITS),
        point_count=np.array([len(shape) for shape in shapes], np.int64),
        point_node=place_ids(points),
        points=points,
        signal_nodes=place_ids(signals),
        restrictions=[
            Restriction(number_of[entry], int(place_ids(via)[0]), number_of[to], only=False, u_turn=True)
            for entry, via, to in banned_turns
        ],
    )
    return build_with_origins(ways, profile, metres_in=frame_at(centre), tiled=False)[0]


def frame_at(centre: tuple[float, float]) -> Frame:
    if not (abs(centre[0]) <= 360 and abs(centre[1]) <= 90):
        raise InputError(f"centre must be (longitude, latitude) in degrees, not {centre}.")
    return Frame.at(*centre)


def _shape_of(line: Line, number: int) -> Floats:
    points = np.asarray(line.points, np.float64)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2 or not np.isfinite(points).all():
        raise InputError(f"Line {number} needs two or more points, each a finite (x, y) in metres.")
    if line.speed is not None and not 0 < line.speed < np.inf:
        raise InputError(f"Line {number} has the speed {line.speed}. Give metres a second, above zero.")
    return points


def _traits_of(line: Line) -> Traits:
    return Traits(
        road_class=line.road_class,
        link=line.link,
        speed=line.speed or usual_speed(line.road_class, line.link),
        forward=True,
        backward=not line.oneway,
        tunnel=line.tunnel,
        bridge=line.bridge,
        layer=line.layer,
        restricted=line.restricted,
    )
