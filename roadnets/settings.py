"""The base of every group of settings, in all three packages."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Each field is declared once: its unit ends its name, and its docstring is its help."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )
