"""The one error that the command line shows without a traceback."""


class InputError(ValueError):
    """Something that the user gave cannot be used at all. The message names it and the cause, in one line."""
