"""What the rater and its first training stage share."""

import torch
from torch import nn
from transformers import PreTrainedModel, initialization

from .backbones import Backbones
from .configuration_apprating import AppRatingConfig
from .encoder import AppRatingEncoder

__all__ = ["AppRatingPreTrainedModel"]


class AppRatingPreTrainedModel(PreTrainedModel):
    config: AppRatingConfig
    base_model_prefix = "apprating"
    _supports_sdpa = True

    def __init__(self, config: AppRatingConfig) -> None:
        super().__init__(config)
        self.backbones = Backbones(config)
        self.encoder = AppRatingEncoder(config)

    def _init_weights(self, module: nn.Module) -> None:
        """Layers keep PyTorch's starting values. Position ids are not saved, so they are filled after loading."""
        if (position_ids := getattr(module, "position_ids", None)) is not None:
            initialization.copy_(position_ids, torch.arange(position_ids.shape[-1])[None])
