"""Packages that are installed only on request."""

from importlib import import_module
from typing import Any

from roadnets.errors import InputError


def import_extra(package: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        raise InputError(
            f"{purpose} needs the package {package}. Install it with `pip install {package}`, "
            f'or `pip install ".[{extra}]"` in a clone of mapmatch.'
        ) from None
