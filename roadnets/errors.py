"""The one exception for mistakes that a user can mend."""


class InputError(ValueError):
    """A file, setting or argument is wrong. The message is a line or two: what, where, and the fix."""
