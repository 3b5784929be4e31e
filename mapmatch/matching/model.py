"""The numbers of the `route` decoder's model, the same for every map and trace.

A cost is a negative log-probability, in nats. Kernels get these as one record.
"""

from typing import NamedTuple

import numpy as np

from roadnets.arrays import Records


class Model(NamedTuple):
    # Which routes drivers take
    cost_per_s: float = 0.152
    usual_speed: float = 12.0  # m/s; a straight drive at this speed costs nothing
    right_angle_cost: float = 1.18
    junction_cost: float = 0.0506
    fast_junction_cost: float = 1.6
    turn_power: float = 1.21
    branch_cost: float = 0.0819
    branch_deg: float = 5.0
    speed_power: float = 1.24
    slip_road_cost: float = 0.154
    u_turn_cost: float = 9.0
    dead_end_turn_cost: float = 4.0
    mid_road_turn_cost: float = 7.5
    parked_turn_share: float = 0.7
    minor_road_cost: float = 2.18  # to enter a service road or a track
    restricted_cost: float = 3.0
    banned_turn_cost: float = 6.0
    wrong_way_cost: float = 8.0
    wrong_way_cost_per_m: float = 0.04

    # How a move between two keys fits their positions and times
    detour_m: float = 16.4  # a detour of this length costs 1 ...
    detour_m_per_noise: float = 0.451  # ... plus this for each metre of noise
    detour_m_per_s: float = 0.964  # ... and this for each second between the keys
    detour_ceiling: float = 7.95
    long_move_m: float = 1500.0  # costs grow ever more slowly with moves longer than this
    shortfall_cost: float = 1.15
    backward_cost: float = 0.384
    drift_cost: float = 0.705
    drift_floor: float = 0.08
    drift_jitter: float = 3.79
    drift_ceiling: float = 4.5
    overhang_share: float = 1.19
    drift_s: float = 98.3
    speeding_cost: float = 4.96
    speeding_ratio: float = 1.22
    idle_cost: float = 9.77
    idle_share: float = 0.672
    odometer_cost: float = 0.512
    open_sky_cost_per_m: float = 0.0285  # outside tunnels, while the receiver is silent ...
    open_sky_m: float = 400.0  # ... and less for each metre of a longer silence

    # What a fix says about a road
    least_noise_m: float = 2.62  # lanes and map error
    key_spacing_m: float = 8.0
    straight_key_m: float = 20.0
    straight_m: float = 0.5
    straight_per_jitter: float = 0.5
    key_spacing_per_noise: float = 0.922
    key_spacing_per_jitter: float = 0.844
    weight_per_jitter: float = 0.334
    memory_s: float = 12.9  # fixes closer in time share their error, and so their weight
    most_weight: float = 0.895
    measured_heading_deg: float = 6.67
    track_heading_deg: float = 23.8
    track_heading_deg_per_s: float = 3.78
    track_heading_per_noise: float = 1.0
    track_heading_per_bend: float = 0.44
    radius_m: float = 10.0
    radius_per_noise: float = 4.0
    tunnel_cost: float = 4.0

    # Fixes that no road explains
    outlier_start_cost: float = 4.55
    outlier_cost: float = 13.5
    off_road_cost: float = 12.0
    leave_road_cost: float = 12.0  # and the same to return

    # How much of all that is searched
    beam: float = 4.8
    wide_beam: float = 22.0
    outlier_beam: float = 1.0
    surprise: float = 7.0
    surprise_per_m: float = 0.01
    sparse_slack: float = 0.4
    slack_s: float = 15.0
    search_speed: float = 12.0
    search_haste: float = 1.3
    search_greed: float = 1.1
    wide_radius: float = 2.2
    cost_ceiling: float = 10.0
    far_cost: float = 4.4
    near_share: float = 0.7

    # Placing fixes along the route
    acceleration: float = 1.3  # m/s per root second
    calm_agility: float = 0.5
    agility_gain: float = 4.0
    most_agility: float = 12.0
    slip: float = 0.02
    speed_noise: float = 0.8
    bias_s: float = 32.0
    jump_sigmas: float = 1.7
    jump_blame: float = 1.5
    jump_white: float = 0.18
    lane_variance: float = 1.8
    end_shift: float = 0.2
    end_snap: float = 1.3

    # Confidence
    least_doubt: float = 0.001
    margin_offset: float = 0.0
    margin_slope: float = 1.0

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
