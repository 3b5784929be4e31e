"""Where compiled kernels, compiled networks and downloads are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A folder under `MAPMATCH_CACHE`, or under the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("MAPMATCH_CACHE") or platformdirs.user_cache_dir("mapmatch")) / name
