"""What the training recipes and builder scripts share."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub.errors import StrictDataclassError

from apprating.errors import InputError


def parse_recipe(default_config: Path, *dataclasses: type) -> tuple[Any, ...]:
    """The options from `--config`, or else from the default file, with flags on top."""
    from trl import TrlParser

    arguments = [part for arg in sys.argv[1:] for part in (arg.split("=", 1) if arg.startswith("--config=") else [arg])]
    if "--config" not in arguments:
        arguments = ["--config", str(default_config), *arguments]
    try:
        return TrlParser(dataclasses).parse_args_and_config(arguments)
    except (OSError, ValueError) as error:
        raise InputError(str(error)) from None


def run_script(main: Callable[[], None]) -> None:
    logging.basicConfig(format="%(message)s")
    try:
        main()
    except (InputError, StrictDataclassError) as error:
        print(error if isinstance(error, InputError) else error.__cause__ or error, file=sys.stderr)
        sys.exit(2)
