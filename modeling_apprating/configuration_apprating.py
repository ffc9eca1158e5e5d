"""The rater's configuration."""

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

__all__ = ["AppRatingConfig"]

FORMAT_VERSION = 2
CHOICES = {
    "contrastive_loss": ("sigmoid", "symmetric_cross_entropy", "unicl"),
    "head": ("evidence", "vote"),
    "vote_inputs": ("both", "image", "text"),
}


@strict
class AppRatingConfig(PreTrainedConfig):
    """Backbones are named and pinned here, and never saved: a checkpoint holds only the trained parts."""

    model_type = "apprating"

    format_version: int = FORMAT_VERSION

    vision_backbone: str = "google/siglip2-base-patch16-224"
    vision_revision: str | None = None
    # Copied from the backbone, so that the trained parts can be built without it.
    vision_architecture: dict | None = None
    image_size: int = 192
    # How many top blocks the content and style encoders own. The rest is a frozen trunk that they share.
    trainable_blocks: int = 0

    text_backbone: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    text_revision: str | None = None
    text_width: int = 384
    max_text_tokens: int = 256
    # True encodes a run of sentences in one pass, as the paper does. False encodes each alone, which can be cached.
    join_sentences: bool = False

    use_style: bool = False
    style_weight: float = 0.1  # alpha
    style_loss_weight: float = 1.0  # lambda
    style_momentum: float = 0.99  # tau
    masked_blocks: int = 3
    masked_block_size: int = 3

    use_cross_attention: bool = True
    fusion_width: int = 96
    fusion_depth: int = 1
    fusion_heads: int = 12
    projection_width: int = 64
    contrastive_loss: str = "sigmoid"

    head: str = "evidence"
    head_width: int = 128
    topic_width: int = 0
    # How much a descriptor's own example sentences count for it, beside what the labels teach.
    concept_weight: float = 0.0
    head_dropout: float = 0.3
    head_uses_fusion: bool = True
    vote_inputs: str = "both"
    ngram_vocabulary: int = 100_000

    # Written by calibration on `validation`; see `apprating.training.calibration`.
    calibration: dict | None = None
    # A digest of the trained weights, which results carry as `model_revision`.
    fingerprint: str | None = None
    # How many listings it was trained and calibrated on.
    trained_on: dict | None = None
    # How many unseen apps could get `malpractice`, and how many did. Written by recipes/measure.py.
    measured: dict | None = None

    def __post_init__(self, **kwargs: object) -> None:
        # Where the package is installed, `pipeline` should use its class, not ask to run the repository's copy.
        if __package__ == "modeling_apprating":
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    def validate_choices(self) -> None:
        for field, choices in CHOICES.items():
            if getattr(self, field) not in choices:
                raise ValueError(f"{field} must be one of {', '.join(choices)}, not {getattr(self, field)!r}")
        if self.use_style and not self.trainable_blocks:
            raise ValueError("The style encoder needs trainable_blocks of 1 or more; or set use_style to false")
        if self.format_version > FORMAT_VERSION:
            raise ValueError("This checkpoint was saved by a newer apprating: upgrade the package to load it")

    @property
    def vision(self) -> dict:
        if self.vision_architecture is None:
            raise ValueError("This config does not describe its backbones: build it with `describe_backbones`")
        return self.vision_architecture

    @property
    def grid_size(self) -> int:
        return self.image_size // self.vision["patch_size"]

    @property
    def shares_trunk(self) -> bool:
        return self.trainable_blocks < self.vision["num_hidden_layers"]
