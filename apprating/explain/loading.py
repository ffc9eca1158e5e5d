"""Loading a VLM and its processor the same way for training and for use."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, AutoProcessor, AutoTokenizer
from transformers.utils import find_adapter_config_file

from apprating.errors import InputError
from modeling_apprating.backbones import quiet_loading


def load_vlm(name: str, dtype: torch.dtype, revision: str | None = None, trainable: bool = False) -> tuple[Any, Any]:
    """`name` is a model or an adapter. A text-only model, such as a judge, comes with a tokenizer instead."""
    from peft import PeftConfig, PeftModel

    try:
        with quiet_loading():
            adapter = PeftConfig.from_pretrained(name) if find_adapter_config_file(name) else None
            base, revision = (adapter.base_model_name_or_path, adapter.revision) if adapter else (name, revision)
            sees = hasattr(AutoConfig.from_pretrained(base, revision=revision), "vision_config")
            classes = (AutoModelForImageTextToText, AutoProcessor) if sees else (AutoModelForCausalLM, AutoTokenizer)
            model = classes[0].from_pretrained(base, revision=revision, dtype=dtype)
            processor = classes[1].from_pretrained(base, revision=revision)
            if adapter:
                model = PeftModel.from_pretrained(model, name, is_trainable=trainable)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be loaded as a language model: {str(error).splitlines()[0]}") from None
    # Tiled, one screenshot would take 863 tokens instead of 67.
    if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
        processor.image_processor.do_image_splitting = False
        processor.image_processor.size = dict(processor.image_processor.max_image_size)
    return model, processor
