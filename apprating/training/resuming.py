"""Picking a stopped run up where it was."""

from pathlib import Path
from typing import Any


def train_or_resume(trainer: Any) -> None:
    """Resume from the newest whole checkpoint. Its state file is written last, so one without it was cut short."""
    states = Path(trainer.args.output_dir).glob("checkpoint-*/trainer_state.json")
    newest = max((state.parent for state in states), key=lambda path: int(path.name.split("-")[1]), default=None)
    trainer.train(resume_from_checkpoint=newest and str(newest))
