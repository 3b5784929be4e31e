"""The default matcher beside Valhalla, OSRM and fastmm, on simulated drives."""
