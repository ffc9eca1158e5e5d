"""The options of `recipes/rater.py`, beside `TrainingArguments`, which set the first stage."""

import dataclasses
import json
from typing import Any


def _mapping(help: str) -> Any:
    return dataclasses.field(
        default_factory=dict, metadata={"help": f"{help} On the command line, JSON.", "type": json.loads}
    )


@dataclasses.dataclass
class RaterArguments:
    data: list[str] = dataclasses.field(
        default_factory=list,
        metadata={"help": "Folders that each hold a `train` and a `validation` file, as builders/listings.py writes."},
    )
    corrections: str | None = dataclasses.field(default=None, metadata={"help": "Marks exported from a report."})
    model: dict = _mapping("Fields of AppRatingConfig.")
    head_training: dict = _mapping("The TrainingArguments that differ in the second stage.")
    head_options: dict = _mapping("Fields of HeadOptions.")
    calibration_balance: float = dataclasses.field(
        default=0.0, metadata={"help": "From 0, calibrated to the labels' mix, to 1, as if all ratings were as common."}
    )
    backbone_learning_rate: float = dataclasses.field(default=2e-5, metadata={"help": "For pretrained blocks."})
    cached_views: int = dataclasses.field(
        default=2, metadata={"help": "Views cached of each image when the trunk is shared: the whole, then crops."}
    )

    def __post_init__(self) -> None:
        if self.cached_views < 2:
            raise ValueError("cached_views must be 2 or more: the content and style encoders each get their own")
