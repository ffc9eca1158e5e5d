"""Untrusted text, made safe for a terminal or a spreadsheet."""

import re
from typing import Any

# Control codes, and the marks that reverse the direction of what follows.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: Any) -> str:
    return _CONTROL.sub(" ", "" if value is None else str(value))


def spreadsheet_cell(value: Any) -> Any:
    """A leading quote keeps a spreadsheet from running the text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
