"""Files that mapmatch writes, and the safe way to put them in place."""
