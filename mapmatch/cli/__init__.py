"""The `mapmatch` command."""
