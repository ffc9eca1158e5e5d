"""Tables and messages on the terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from apprating.printable import printable


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """To standard output. Cells are never read as markup or escape codes."""
    table = Table(title=Text(printable(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    table.min_width = min(len(title), 80)
    Console(width=shutil.get_terminal_size((140, 24)).columns).print(table)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
