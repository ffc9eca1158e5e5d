"""The frozen public backbones. They sit outside the module tree, so nothing trains, saves or re-initialises them."""

import contextlib
import hashlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel
from transformers.utils import logging

from .configuration_apprating import AppRatingConfig
from .features import first_rows
from .fusion import sequence_major

__all__ = ["Backbones", "describe_backbones", "embed_patches", "quiet_loading", "vision_config"]

TOKENS_PER_PASS = 2048
IMAGES_PER_PASS = 8
# An accelerator needs far larger passes to be kept busy.
ACCELERATOR_FACTOR = 16
LENGTH_STEP = 4


@contextlib.contextmanager
def quiet_loading() -> Iterator[None]:
    """Loading one tower of a two-tower checkpoint lists the whole other tower as unexpected."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def describe_backbones(**fields: Any) -> AppRatingConfig:
    """A config with its backbones' sizes filled in. `trainable_blocks="all"` is the paper's setting."""
    defaults = AppRatingConfig()
    with quiet_loading():
        vision, text = (
            AutoConfig.from_pretrained(
                fields.get(f"{tower}_backbone", getattr(defaults, f"{tower}_backbone")),
                revision=fields.get(f"{tower}_revision"),
            )
            for tower in ("vision", "text")
        )
    tower = getattr(vision, "vision_config", vision)
    if fields.get("trainable_blocks") == "all":
        fields["trainable_blocks"] = tower.num_hidden_layers
    return AppRatingConfig(**fields, vision_architecture=tower.to_diff_dict(), text_width=text.hidden_size)


def vision_config(config: AppRatingConfig, **overrides: Any) -> Any:
    return AutoConfig.for_model(**{**config.vision, **overrides})


def embed_patches(tower: Any, pixel_values: torch.Tensor) -> torch.Tensor:
    resized = pixel_values.shape[-1] != tower.config.image_size
    states = tower.embeddings(pixel_values, interpolate_pos_encoding=resized)
    return tower.pre_layrnorm(states) if hasattr(tower, "pre_layrnorm") else states  # CLIP's spelling


class Backbones:
    """Each tower loads on first use, so that a text-only audit never loads the vision tower."""

    def __init__(self, config: AppRatingConfig) -> None:
        self.config = config
        self.dtype = torch.float32
        self._towers: dict[tuple[str, torch.dtype], nn.Module] = {}

    @contextlib.contextmanager
    def precision(self, dtype: torch.dtype) -> Iterator[None]:
        before, self.dtype = self.dtype, dtype
        try:
            yield
        finally:
            self.dtype = before

    def tower(self, kind: str, device: torch.device) -> Any:
        if (kind, self.dtype) not in self._towers:
            # Weights made in inference mode could not be copied into a model that trains.
            with quiet_loading(), torch.inference_mode(False):
                tower = AutoModel.from_pretrained(
                    getattr(self.config, f"{kind}_backbone"),
                    revision=getattr(self.config, f"{kind}_revision"),
                    dtype=torch.float32,
                    **self._loading_options(kind, device),
                )
                self._towers[kind, self.dtype] = _converted(tower.requires_grad_(False).eval(), self.dtype)
        tower = self._towers[kind, self.dtype]
        return tower if tower.device == device else tower.to(device)

    def _loading_options(self, kind: str, device: torch.device) -> dict[str, Any]:
        if kind != "vision":
            return {}
        config = vision_config(self.config)
        if (device.type, self.dtype) != ("cpu", torch.bfloat16):
            return {"config": config}
        # Here fused attention is twice as slow, and the tanh GELU six times. The exact one differs by under 0.001.
        config.hidden_act = config.hidden_act.removesuffix("_pytorch_tanh")
        return {"config": config, "attn_implementation": "eager"}

    @torch.no_grad()
    def encode_tokens(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The states of all real tokens, row after row: (tokens, text_width)."""
        lengths = attention_mask.sum(1)
        states = torch.empty(int(lengths.sum()), self.config.text_width, dtype=self.dtype, device=input_ids.device)
        starts = first_rows(lengths)
        # A row's padding depends on its own length alone, so its neighbours cannot change its rounding.
        widths = -(-lengths // LENGTH_STEP) * LENGTH_STEP
        for width in widths.unique().tolist():
            tower = self.tower("text", input_ids.device)
            padding = (0, width - input_ids.shape[1])
            rows_per_pass = max(1, _scaled(TOKENS_PER_PASS, input_ids.device) // width)
            for rows in (widths == width).nonzero()[:, 0].split(rows_per_pass):
                mask = nn.functional.pad(attention_mask[rows], padding).bool()
                hidden = tower(nn.functional.pad(input_ids[rows], padding), attention_mask=mask).last_hidden_state
                states[(starts[rows, None] + torch.arange(width, device=rows.device))[mask]] = hidden[mask]
        return states

    @torch.no_grad()
    def encode_trunk(self, pixel_values: torch.Tensor) -> torch.Tensor:
        """The states below the trainable blocks: (images, tokens, width). A repeated image is encoded once."""
        tower = self.tower("vision", pixel_values.device)
        frozen = tower.encoder.layers[: len(tower.encoder.layers) - self.config.trainable_blocks]
        distinct, copies = _first_copies(pixel_values).unique(return_inverse=True)
        passes = []
        for rows in distinct.split(_scaled(IMAGES_PER_PASS, pixel_values.device)):
            states = embed_patches(tower, pixel_values[rows].to(self.dtype))
            for block in frozen:
                states = block(states, None)
            passes.append(states)
        return torch.cat(passes)[copies]

    @torch.no_grad()
    def pool_images(self, states: torch.Tensor) -> torch.Tensor:
        """The backbone's own summary of each image's last states: (images, width)."""
        tower = self.tower("vision", states.device)
        states = tower.post_layernorm(states.to(self.dtype))
        return tower.head(sequence_major(states)) if hasattr(tower, "head") else states[:, 0]


def _converted(tower: Any, dtype: torch.dtype) -> Any:
    """A table of word embeddings stays mapped from its file, so that only the rows in use are ever read."""
    table = tower.get_input_embeddings()
    if not isinstance(table, nn.Embedding):
        return tower.to(dtype)
    tower.set_input_embeddings(nn.Identity())
    tower.to(dtype).set_input_embeddings(table)
    table.register_forward_hook(lambda _module, _inputs, rows: rows.to(dtype))
    return tower


def _first_copies(images: torch.Tensor) -> torch.Tensor:
    """For each image, the index of the first one with the same pixels."""
    seen: dict[bytes, int] = {}
    digests = (hashlib.sha256(image.float().cpu().numpy().tobytes()).digest() for image in images.movedim(1, -1))
    return torch.tensor([seen.setdefault(digest, index) for index, digest in enumerate(digests)])


def _scaled(size: int, device: torch.device) -> int:
    return size if device.type == "cpu" else size * ACCELERATOR_FACTOR
