"""What each preset changes. The defaults in `sim.settings` are the `urban` and `automotive` presets."""

from typing import Any

Presets = dict[str, dict[str, Any]]

_CLEAR_SKY = {"cross_street_factor": 1.0, "velocity_noise_mps": 0.1}

GNSS: Presets = {
    "open": {**_CLEAR_SKY, "sigma_m": 1.5, "white_m": 0.3, "correlation_s": 100.0, "jumps_per_hour": 0.0},
    "phone": {
        **_CLEAR_SKY,
        "sigma_m": 4.0,
        "white_m": 0.7,
        "correlation_s": 60.0,
        "jumps_per_hour": 4.0,
        "velocity_noise_mps": 0.2,
    },
    "urban": {},
    "canyon": {
        "sigma_m": 11.0,
        "white_m": 3.0,
        "cross_street_factor": 1.7,
        "jumps_per_hour": 40.0,
        "jump_m": (15.0, 100.0),
        "jump_s": (3.0, 30.0),
        "velocity_noise_mps": 0.5,
        "first_fix_m": 30.0,
    },
    "perfect": {
        **_CLEAR_SKY,
        "sigma_m": 0.0,
        "white_m": 0.0,
        "jumps_per_hour": 0.0,
        "velocity_noise_mps": 0.0,
        "first_fix_m": 0.0,
        "reacquire_s": 0.0,
    },
}

GYRO: Presets = {
    "consumer": {
        "bias_deg_per_h": 200.0,
        "wander_deg_per_h": 30.0,
        "scale_error": 0.025,
        "noise_deg_per_root_h": 1.0,
    },
    "automotive": {},
    "tactical": {
        "bias_deg_per_h": 10.0,
        "wander_deg_per_h": 1.0,
        "scale_error": 0.0003,
        "noise_deg_per_root_h": 0.01,
    },
    "perfect": {
        "bias_deg_per_h": 0.0,
        "wander_deg_per_h": 0.0,
        "scale_error": 0.0,
        "noise_deg_per_root_h": 0.0,
    },
}

ODOMETER: Presets = {
    "consumer": {"scale_error": 0.02, "tick_m": 0.4, "noise_m_per_root_km": 1.0},
    "automotive": {},
    "tactical": {"scale_error": 0.001, "tick_m": 0.01, "noise_m_per_root_km": 0.1},
    "perfect": {"scale_error": 0.0, "tick_m": 0.0, "noise_m_per_root_km": 0.0},
}
