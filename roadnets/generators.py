"""Made-up networks. Each takes the fields of its settings as keywords, and a `centre` in degrees."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from pydantic import ValidationError

from roadnets.arrays import Floats
from roadnets.building import build
from roadnets.errors import InputError
from roadnets.lines import DEFAULT_CENTRE, Line, frame_at, from_lines
from roadnets.network import Network, RoadClass
from roadnets.network_settings import GridSettings, ParallelRoadsSettings, TunnelForkSettings
from roadnets.settings import Settings
from roadnets.tags import usual_speed
from roadnets.ways import TRAITS, Ways

Sizes = TypeVar("Sizes", bound=Settings)

BEND_STEP_M = 20.0
BEND_WAVELENGTHS_M = (400.0, 1200.0)


def grid(*, centre: tuple[float, float] = DEFAULT_CENTRE, **sizes: Any) -> Network:
    """Streets "Row 1"... from the south and "Column 1"... from the west, with way ids from 1 in that order.

    The south-west corner is at (0, 0). For the keywords see `GridSettings`.
    """
    town = _checked(GridSettings, sizes)
    random = np.random.default_rng(town.seed)
    nodes = np.arange(town.rows * town.columns).reshape(town.rows, town.columns)
    xy = town.block_m * np.column_stack(np.divmod(nodes.ravel(), town.columns)[::-1])
    xy += random.uniform(-town.jitter_m, town.jitter_m, xy.shape)

    place = np.concatenate([np.arange(town.rows), np.arange(town.columns)])
    main = place % town.main_every == 0 if town.main_every else np.zeros(len(place), bool)
    # The rim stays two-way, so that every junction can be reached from every other.
    rim = (place == 0) | (np.roll(place, -1) == 0)
    oneway = ~rim & (random.random(len(place)) < town.oneway_share)
    traits = np.zeros(len(place), TRAITS)
    traits["road_class"] = np.where(main, RoadClass.SECONDARY, RoadClass.RESIDENTIAL)
    traits["speed"] = np.where(main, usual_speed(RoadClass.SECONDARY), usual_speed(RoadClass.RESIDENTIAL))
    traits["forward"], traits["backward"] = ~oneway | (place % 2 == 0), ~oneway | (place % 2 == 1)

    point_node = np.concatenate([nodes.ravel(), nodes.T.ravel()])
    ways = Ways(
        way_id=np.arange(1, len(place) + 1),
        name=[f"{'Row' if street < town.rows else 'Column'} {n + 1}" for street, n in enumerate(place)],
        traits=traits,
        point_count=np.repeat([town.columns, town.rows], [town.rows, town.columns]),
        point_node=point_node,
        points=xy[point_node],
        signal_nodes=nodes[np.ix_(main[: town.rows], main[town.rows :])].ravel(),
    )
    return build(ways, "car", metres_in=frame_at(centre))


def parallel_roads(*, centre: tuple[float, float] = DEFAULT_CENTRE, **sizes: Any) -> Network:
    """Two-way roads "Road 1"... from the south, the first from (0, 0), joined by "Link 1"... from the west.

    Way ids count from 1 in that order. For the keywords see `ParallelRoadsSettings`.
    """
    roads = _checked(ParallelRoadsSettings, sizes)
    link_x = np.append(np.arange(0.0, roads.length_m - 1.0, roads.link_every_m), roads.length_m)
    x = np.union1d(link_x, np.arange(0.0, roads.length_m, BEND_STEP_M)) if roads.bend_m else link_x
    y = _bends(x, roads.bend_m, roads.seed) + roads.gap_m * np.arange(roads.count)[:, None]
    points = np.stack(np.broadcast_arrays(x, y), axis=-1)
    along = [Line(road, name=f"Road {n}", road_class=RoadClass.SECONDARY) for n, road in enumerate(points, 1)]
    across = [Line(points[:, at], name=f"Link {n}") for n, at in enumerate(np.searchsorted(x, link_x), 1)]
    return from_lines(along + across, centre=centre)


def tunnel_fork(*, centre: tuple[float, float] = DEFAULT_CENTRE, **sizes: Any) -> Network:
    """Six two-way roads, with way ids 1 to 6 and their points in the direction of travel from the west:

    "Approach", "Tunnel" (from its entrance at (0, 0) to the fork), "Left branch" and "Right branch" (both
    in the tunnel), "Left exit" and "Right exit". For the keywords see `TunnelForkSettings`.
    """
    scene = _checked(TunnelForkSettings, sizes)
    x = np.linspace(0.0, scene.approach_m, 2 + int(scene.approach_m / BEND_STEP_M) * (scene.bend_m > 0))
    approach = np.column_stack([x - scene.approach_m, _bends(x, scene.bend_m, scene.seed)])
    fork = np.array([scene.fork_at * scene.tunnel_m, 0.0])
    half_angle, branch_m = np.radians(scene.fork_angle_deg / 2), scene.tunnel_m - fork[0]
    headings = np.array([[np.cos(half_angle), side * np.sin(half_angle)] for side in (1, -1)])
    (left, right), (left_end, right_end) = (fork + m * headings for m in (branch_m, branch_m + scene.exit_m))
    surface = Line(approach, name="Approach", road_class=RoadClass.PRIMARY)
    buried = replace(surface, tunnel=True, layer=-1)
    lines = [
        surface,
        replace(buried, points=[approach[-1], fork], name="Tunnel"),
        replace(buried, points=[fork, left], name="Left branch"),
        replace(buried, points=[fork, right], name="Right branch"),
        replace(surface, points=[left, left_end], name="Left exit"),
        replace(surface, points=[right, right_end], name="Right exit"),
    ]
    return from_lines(lines, centre=centre)


def _bends(x: Floats, bend_m: float, seed: int) -> Floats:
    """Smooth sideways shifts that fade to nothing at both ends."""
    random = np.random.default_rng(seed)
    wavelengths, phases = random.uniform(*BEND_WAVELENGTHS_M, 3), random.uniform(0, 2 * np.pi, 3)
    waves = np.sin(2 * np.pi * x[:, None] / wavelengths + phases).mean(axis=1)
    fade = np.sin(np.pi / 2 * np.minimum(1.0, np.minimum(x, x[-1] - x) / BEND_WAVELENGTHS_M[0])) ** 2
    return bend_m * waves * fade + 0.0  # no negative zeros


def _checked(kind: type[Sizes], sizes: dict[str, Any]) -> Sizes:
    try:
        return kind(**sizes)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{first['loc'][0]}: {first['msg']}. The sizes are {', '.join(kind.model_fields)}."
        ) from None
