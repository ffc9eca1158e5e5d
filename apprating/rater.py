"""Loading and saving a rater."""

import hashlib
import shutil
from pathlib import Path

from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError

import modeling_apprating.registration  # noqa: F401
from apprating.errors import InputError
from apprating.shipped import SHIPPED_RATER
from modeling_apprating.backbones import quiet_loading
from modeling_apprating.configuration_apprating import AppRatingConfig
from modeling_apprating.modeling_apprating import AppRatingModel
from modeling_apprating.pipeline_apprating import AppRatingPipeline
from modeling_apprating.precision import fastest_device
from modeling_apprating.processing_apprating import AppRatingProcessor


def load_rater(model: str | Path | None = None, device: object = None, **options: object) -> AppRatingPipeline:
    """The `app-rating` pipeline for a folder or a Hub name; by default, for the weights that ship in the package."""
    name = str(model or SHIPPED_RATER)
    try:
        with quiet_loading():
            if AppRatingConfig.get_config_dict(name)[0].get("model_type") != AppRatingConfig.model_type:
                raise ValueError("its config.json is missing or is another model's")
            # The installed classes are used, so no code from the repository runs.
            loaded = AppRatingModel.from_pretrained(name)
            processor = AppRatingProcessor.from_config(loaded.config)
            return AppRatingPipeline(loaded, processor=processor, device=device or fastest_device(), **options)
    except (OSError, ValueError, SafetensorError, StrictDataclassError) as error:
        raise InputError(
            f"{name}: cannot be loaded as an apprating model: {str(error.__cause__ or error).splitlines()[0]}"
        ) from None


def save_rater(model: AppRatingModel, processor: AppRatingProcessor, folder: Path) -> None:
    """Write the trained parts with a copy of the code, so that the folder loads without this package."""
    state = model.state_dict()
    for name, _ in model.named_parameters():
        if not name.startswith("calibrator."):
            state[name] = state[name].half()
    fingerprint = hashlib.sha256(repr(model.config.calibration).encode())
    for value in state.values():
        fingerprint.update(value.cpu().numpy().tobytes())
    model.config.fingerprint = fingerprint.hexdigest()[:12]
    with quiet_loading():
        AppRatingPipeline(model, processor=processor, device=model.device).save_pretrained(folder, state_dict=state)
    # safetensors writes a file that only its owner can read.
    shutil.copymode(folder / "config.json", folder / "model.safetensors")
