"""A scenario's `[network]` table, and the sizes of the generated networks."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from roadnets.settings import Settings

if TYPE_CHECKING:
    from roadnets.network import Network

ProfileName = Literal["car", "bike", "foot"]


class GridSettings(Settings):
    """A town of straight streets."""

    rows: int = Field(10, ge=2, le=2000)
    """Streets that run east and west."""
    columns: int = Field(10, ge=2, le=2000)
    """Streets that run north and south."""
    block_m: float = Field(150.0, ge=1)
    """Distance between streets."""
    jitter_m: float = Field(0.0, ge=0)
    """Each junction moves by up to this much, east and north."""
    oneway_share: float = Field(0.0, ge=0, le=1)
    """Share of the inner streets that are one-way."""
    main_every: int = Field(5, ge=0)
    """Every so many streets is a secondary road, and two of those meet at signals. 0 for none."""
    seed: int = Field(0, ge=0)
    """Chooses the jitter and the one-way streets."""


class ParallelRoadsSettings(Settings):
    """Roads side by side, running east, which distance and heading can hardly tell apart."""

    count: int = Field(2, ge=2, le=100)
    """Number of roads."""
    length_m: float = Field(2000.0, ge=10, le=500_000)
    """Length of each road."""
    gap_m: float = Field(20.0, ge=0.1)
    """Distance between neighbouring roads."""
    link_every_m: float = Field(500.0, ge=10)
    """Distance between the streets that join them. Both ends are always joined."""
    bend_m: float = Field(0.0, ge=0)
    """How far the roads wind, together, to either side."""
    seed: int = Field(0, ge=0)
    """Chooses the bends."""


class TunnelForkSettings(Settings):
    """A road that runs east into a tunnel, and forks where no satellite is in view."""

    tunnel_m: float = Field(1000.0, ge=10, le=100_000)
    """Length from the entrance to either exit."""
    fork_at: float = Field(0.5, ge=0.01, le=0.99)
    """Share of the tunnel that lies before the fork."""
    fork_angle_deg: float = Field(15.0, ge=1, le=120)
    """Angle between the two branches."""
    approach_m: float = Field(1000.0, ge=10, le=100_000)
    """Length of the open road before the tunnel."""
    exit_m: float = Field(500.0, ge=10, le=100_000)
    """Length of the open road after each branch."""
    bend_m: float = Field(0.0, ge=0)
    """How far the approach winds to either side."""
    seed: int = Field(0, ge=0)
    """Chooses the bends."""


class NetworkSettings(Settings):
    """The roads. Give one of `source`, `place` and `bbox`."""

    source: str | None = None
    """A bundled map, a generator, or the path of a map file."""
    place: str | None = None
    """A place whose roads are downloaded from OpenStreetMap, once."""
    bbox: tuple[float, float, float, float] | None = None
    """West, south, east and north, in degrees, of a box whose roads are downloaded, once."""
    profile: ProfileName = "car"
    """Whose roads and rules to use."""
    layer: str | None = None
    """The layer of roads, in a file that has several layers of lines."""
    id_column: str | None = None
    """The column of a line layer that holds the edge ids. By default one with a usual name."""
    crs: str | None = None
    """The coordinate system, such as "EPSG:3067", of a line layer that states none or a wrong one."""
    grid: GridSettings = GridSettings.model_construct()
    """Sizes for `source = "grid"`."""
    parallel_roads: ParallelRoadsSettings = ParallelRoadsSettings.model_construct()
    """Sizes for `source = "parallel-roads"`."""
    tunnel_fork: TunnelForkSettings = TunnelForkSettings.model_construct()
    """Sizes for `source = "tunnel-fork"`."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.source, self.place, self.bbox)) != 1:
            raise ValueError('give exactly one of source, place and bbox, such as source = "helsinki"')
        return self

    def load(self, folder: str | os.PathLike[str] = ".") -> "Network":
        """The network described. A relative path starts from `folder`, such as the scenario's."""
        from roadnets import downloads, loading, maps

        if self.source is None:
            return downloads.download(self.place, bbox=self.bbox, profile=self.profile)
        if self.source in maps.GENERATED:
            sizes = getattr(self, self.source.replace("-", "_"))
            return loading.generate(self.source, self.profile, sizes.model_dump())
        source = self.source if self.source in maps.EXTRACTS else Path(folder, Path(self.source).expanduser())
        profile = self.profile if "profile" in self.model_fields_set else None  # a saved network has its own
        return loading.load(source, profile=profile, layer=self.layer, id_column=self.id_column, crs=self.crs)
