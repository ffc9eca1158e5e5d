"""Picking a stopped run up where it was."""

from pathlib import Path
from typing import Any

# What changes a stage's result. Logging and saving options do not.
OPTIMIZATION_FIELDS = [
    "learning_rate",
    "num_train_epochs",
    "max_steps",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "weight_decay",
    "warmup_steps",
    "lr_scheduler_type",
    "max_grad_norm",
    "seed",
    "world_size",
]


def optimization_settings(args: Any) -> list[object]:
    return [getattr(args, field) for field in OPTIMIZATION_FIELDS] + ([args.beta] if hasattr(args, "beta") else [])


def train_or_resume(trainer: Any) -> None:
    """Resume from the newest whole checkpoint. Its state file is written last, so one without it was cut short."""
    states = Path(trainer.args.output_dir).glob("checkpoint-*/trainer_state.json")
    newest = max((state.parent for state in states), key=lambda path: int(path.name.split("-")[1]), default=None)
    trainer.train(resume_from_checkpoint=newest and str(newest))
