"""One settled route from the routes of successive windows, which overlap and may disagree.

A settled leg cannot be taken back. If it proves wrong, the route goes on as a new piece from where the two
parted, so that the mistake adds a stretch and does not lose one too.
"""

from mapmatch.live.updates import Leg
from roadnets.arrays import Records
from roadnets.network import Network

SLIP_M, SLIP_S = 30.0, 8.0  # how far two windows may differ on where the car was, and on when
SAME_END_M = 15.0  # a U-turn, or the end of a piece, that moves less than this stays where it was settled
REMEMBERED_S = 30.0  # before the window's start
_FIELDS = list(Leg._fields[:6])


class Stitcher:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._last: Leg | None = None
        self._recent: list[Leg] = []  # settled legs that a window may still hold
        self._head: Leg | None = None  # the leg in which the window starts, up to that start

    def settle(self, route: Records, until: float) -> list[Leg]:
        """The legs of a window's route that end before a time, and that were not settled before."""
        settled = []
        for leg in self._unsettled(self._read(route)):
            if not leg.exit_time < until:
                break
            self._last = self._joined(leg)
            settled.append(self._last)
        self._recent += settled
        return settled

    def cut(self, route: Records, time: float, edge: int, offset: float) -> None:
        """Later windows start at this place, so keep the part of its leg that they will lack."""
        legs = (leg for leg in self._read(route) if leg.edge == edge and leg.exit_time >= time)
        head = next(legs, None)
        self._head = head and head._replace(to_offset=offset, exit_time=time)
        # However long a leg is, the part of it that was settled must not be settled again.
        begun = [leg for leg in self._recent if head and leg.edge == edge and leg.exit_time > head.enter_time]
        self._recent = [
            leg for leg in self._recent if leg.exit_time > time - REMEMBERED_S or leg in begun[-1:]
        ]

    def forget(self) -> None:
        """The next window has nothing to do with the last."""
        self._recent, self._head = [], None

    def _read(self, route: Records) -> list[Leg]:
        legs, head = [Leg(*values) for values in route[_FIELDS].tolist()], self._head
        if head is None or not legs:
            return [head] if head else legs
        driven_m = 0.0
        for i, leg in enumerate(legs):  # the window's start may have slid back a little
            if (
                driven_m < 2 * SLIP_M
                and leg.edge == head.edge
                and leg.from_offset > head.to_offset - 2 * SLIP_M
            ):
                start = min(head.from_offset, leg.to_offset)
                return [leg._replace(from_offset=start, enter_time=head.enter_time), *legs[i + 1 :]]
            driven_m += leg.length_m
        first = legs[0]
        if self._meet(head, first) and self._length(head) - head.to_offset + first.from_offset < 2 * SLIP_M:
            return [head._replace(to_offset=self._length(head)), first._replace(from_offset=0.0), *legs[1:]]
        return [head, *legs]

    def _unsettled(self, legs: list[Leg]) -> list[Leg]:
        """What follows the latest settled leg that this route still drives."""
        for done in reversed(self._recent):
            if twins := [i for i, leg in enumerate(legs) if leg.edge == done.edge and _same_visit(leg, done)]:
                i = min(twins, key=lambda i: abs(legs[i].exit_time - done.exit_time))
                twin, farther = legs[i], legs[i].to_offset - done.to_offset
                if farther > SAME_END_M or (farther > 0 and twin.to_offset == self._length(twin)):
                    rest = twin._replace(from_offset=done.to_offset, enter_time=done.exit_time)
                    return [rest, *legs[i + 1 :]]
                return legs[i + 1 :]
        return legs

    def _joined(self, leg: Leg) -> Leg:
        """The leg as the next one of the settled route."""
        network, last = self._network, self._last
        way_id, name = network.way_ids([leg.edge]).item(), network.names[network.road_name[leg.edge >> 1]]
        leg = leg._replace(way_id=way_id, name=name)
        if last is None:
            return leg
        left_m = self._length(last) - last.to_offset
        if leg.edge == last.edge ^ 1 and abs(leg.from_offset - left_m) <= SAME_END_M:
            leg = leg._replace(from_offset=left_m, to_offset=max(leg.to_offset, left_m))
        elif not (
            (leg.edge == last.edge and leg.from_offset == last.to_offset)
            or (self._meet(last, leg) and left_m + leg.from_offset < 1e-6)
        ):
            return leg._replace(piece=last.piece + 1)
        return leg._replace(
            piece=last.piece, enter_time=last.exit_time, exit_time=max(leg.exit_time, last.exit_time)
        )

    def _length(self, leg: Leg) -> float:
        """Of its whole edge."""
        return self._network.road_length.item(leg.edge >> 1)

    def _meet(self, before: Leg, after: Leg) -> bool:
        start_node = self._network.edge_start_node
        return bool(start_node[before.edge ^ 1] == start_node[after.edge])


def _same_visit(leg: Leg, done: Leg) -> bool:
    """Rather than the next lap. Where the car stood, two windows may differ by minutes."""
    well_inside = done.exit_time - SLIP_S / 2
    return (
        abs(leg.exit_time - done.exit_time) < SLIP_S
        or (leg.enter_time < well_inside and min(done.enter_time + SLIP_S / 2, well_inside) < leg.exit_time)
        or abs(done.to_offset - leg.from_offset) < SLIP_M
        or abs(leg.enter_time - done.enter_time) < SLIP_S / 2
    )
