"""The numbers of the `route` decoder's model, the same for every map and trace.

A cost is a negative log-probability, in nats. Kernels get these as one record, so a new value needs no
compile. docs/method.md says how they were fitted.
"""

from typing import NamedTuple

import numpy as np

from roadnets.arrays import Records


class Model(NamedTuple):
    # Which roads and turns drivers take (roads.py)
    cost_per_s: float = 0.152
    usual_speed: float = 12.0  # m/s; a straight drive at this speed costs nothing
    speed_power: float = 1.24  # above 1: slow roads are shunned more than their time explains
    junction_cost: float = 0.05
    fast_junction_cost: float = 1.6  # added in full at twice the usual speed
    right_angle_cost: float = 1.18
    turn_power: float = 1.21  # of the turn's angle, in right angles
    branch_cost: float = 0.082  # to leave the straightest way through a fork or a merge ...
    branch_deg: float = 5.0  # ... by this much or more
    slip_road_cost: float = 0.154
    minor_road_cost: float = 2.18  # to enter a service road or a track
    u_turn_cost: float = 9.0
    dead_end_turn_cost: float = 4.0
    mid_road_turn_cost: float = 7.5
    parked_turn_share: float = 0.7  # of that, waived after a long stop
    restricted_cost: float = 3.0
    banned_turn_cost: float = 6.0
    wrong_way_cost: float = 8.0
    wrong_way_cost_per_m: float = 0.04

    # How a move between two keys fits their positions and times (misfit.py)
    detour_m: float = 16.4  # a detour of this length costs 1 ...
    detour_m_per_noise: float = 0.45  # ... plus this for each metre of noise
    detour_m_per_s: float = 0.96  # ... and this for each second between the keys
    detour_ceiling: float = 7.95
    long_move_m: float = 1500.0  # costs grow ever more slowly with moves longer than this
    shortfall_cost: float = 1.15  # for a way shorter than the chord, as a share of a detour's
    backward_cost: float = 0.38  # to slip back by the noise
    speeding_cost: float = 5.0
    speeding_ratio: float = 1.22  # to the road's speed, up to which it is free
    idle_cost: float = 9.8  # for a way that fills less than ...
    idle_share: float = 0.67  # ... this share of the time
    odometer_cost: float = 0.51  # the weight of the distance that measured speeds give
    open_sky_cost_per_m: float = 0.0285  # outside tunnels, while the receiver is silent ...
    open_sky_m: float = 400.0  # ... and less for each metre of a longer silence

    # The receiver's slow error, followed along each path (misfit.py)
    drift_s: float = 98.0  # its correlation time
    drift_cost: float = 0.7  # the weight of a surprise in it ...
    drift_ceiling: float = 4.5  # ... which levels off here
    drift_floor: float = 0.08  # the share of the variance that is new at each key ...
    drift_jitter: float = 3.8  # ... plus this times the jitter's
    overhang_share: float = 1.19  # the weight of a distance past a road's end, to one across it

    # Keys (keys.py)
    least_noise_m: float = 2.62  # lanes and map error
    key_spacing_m: float = 8.0
    key_spacing_per_noise: float = 0.92
    key_spacing_per_jitter: float = 0.84
    straight_key_m: float = 20.0  # the spacing where a track of a fix a second ...
    sag_m: float = 0.5  # ... bends by less than this
    sag_per_jitter: float = 0.5
    stray_per_jitter: float = 5.0  # one fix this far out does not end a key
    most_weight: float = 0.895
    memory_s: float = 12.9  # fixes closer in time share their error, and so their weight
    weight_per_jitter: float = 0.33  # but white noise is new at each
    measured_heading_deg: float = 6.7  # the errors of a receiver's course, and of the track's direction
    track_heading_deg: float = 24.0
    track_heading_deg_per_s: float = 3.8
    track_heading_per_noise: float = 1.0
    track_heading_per_bend: float = 0.44

    # What a key says about a road (decode.py)
    radius_m: float = 7.0
    radius_per_noise: float = 4.0
    far_cost: float = 4.4  # a scorer's cost above this cannot be drift ...
    cost_ceiling: float = 10.0  # ... and soon counts as this much
    near_share: float = 0.7  # the weight of a lower one, once the drift has been renewed
    tunnel_cost: float = 4.0  # for a satellite fix inside one

    # Keys that no road explains (decode.py)
    outlier_start_cost: float = 4.55
    outlier_cost: float = 13.5
    off_road_cost: float = 12.0
    leave_road_cost: float = 12.0  # and the same to return

    # How much of all that is searched (decode.py, moves.py)
    beam: float = 4.8
    wide_beam: float = 22.0
    wide_radius: float = 1.8  # times the usual
    outlier_beam: float = 1.0
    surprise: float = 7.0  # a dearer step sends the search back with the wide beam
    surprise_per_m: float = 0.01
    sparse_slack: float = 1.5  # how much of each beam is searched between keys ...
    wide_sparse_slack: float = 3.5
    slack_s: float = 15.0  # ... much farther apart than this
    search_speed: float = 8.0  # A* assumes this speed for the rest of the way ...
    search_haste: float = 1.3  # ... or this times the speed from key to key
    search_greed: float = 1.1  # and overstates its cost by this

    # Placing fixes along the route (smoother.py, ends.py)
    acceleration: float = 1.2  # m/s per root second
    calm_agility: float = 0.42  # the second pass scales its square from this ...
    most_agility: float = 25.0  # ... to this ...
    agility_gain: float = 5.3  # ... by the changes of speed that the first saw
    slip: float = 0.01  # m² for each metre driven
    speed_noise: float = 0.85  # m/s
    bias_s: float = 50.0
    lane_variance: float = 1.55
    jump_sigmas: float = 0.8  # a larger miss makes a fix less trusted ...
    jump_white: float = 0.32  # ... by this share of its square ...
    jump_blame: float = 1.25  # ... unless the car's own place is more uncertain than this times the noise
    end_lean: float = 0.2  # both in standard deviations of an end's place
    end_snap: float = 1.3

    # Confidence (confidence.py)
    odds_per_root_margin: float = 2.4  # the log odds grow as the root of a margin well above ...
    even_margin: float = 2.0  # ... this, and in proportion to a smaller one
    junction_margin: float = 3.0  # added for a rival within ...
    junction_sigmas: float = 0.7  # ... this much noise of a junction
    least_doubt: float = 1e-4
    doubt_per_variance: float = 8e-5
    sparse_doubt: float = 0.0013
    end_grace_m: float = 1.9
    end_error_share: float = 1.2

    # What the user fixed; NaN where it is estimated
    given_noise_m: float = np.nan
    given_radius_m: float = np.nan

    # For a window of a live trace
    ongoing: float = 0  # whether the drive goes on past the last fix
    start_edge: float = -1  # where earlier fixes put the first one ...
    start_margin: float = 0  # ... and by how much

    def as_record(self) -> Records:
        return np.array([tuple(self)], MODEL)


MODEL = np.dtype([(name, "f8") for name in Model._fields], align=True)
