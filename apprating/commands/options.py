"""From parsed arguments to the options that the library takes."""

from argparse import Namespace
from typing import Any

from apprating.data.items import ReadOptions


def read_options(args: Namespace, needs_content: bool = True) -> ReadOptions:
    return ReadOptions(
        columns=dict(args.column),
        country=args.country,
        download=not args.no_download,
        allow_outside_paths=args.allow_outside_paths,
        allow_private_addresses=args.allow_private_addresses,
        needs_content=needs_content,
    )


def rating_options(args: Namespace) -> dict[str, Any]:
    return {"precision": args.precision, "flag_rate": args.flag_rate, "flag_rule": args.flag_rule}
