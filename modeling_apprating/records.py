"""The rows of a table in memory."""

from collections.abc import Iterable
from typing import Any

__all__ = ["table_records"]


def table_records(table: Any) -> Iterable[Any]:
    """A DataFrame or `Dataset` as plain dictionaries. Any other iterable is returned as it is."""
    if hasattr(table, "itertuples"):
        return table.astype(object).where(table.notna(), None).to_dict("records")
    if hasattr(table, "with_format"):
        # Arrow rows hold images as bytes, so they decode at reduced size, and a corrupt one costs only itself.
        return (record for batch in table.with_format("arrow").iter(32) for record in batch.to_pylist())
    return table
