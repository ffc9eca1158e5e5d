"""Importing this makes the Auto classes and `pipeline("app-rating")` work with no `trust_remote_code`."""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration_apprating import AppRatingConfig
from .modeling_apprating import AppRatingModel
from .pipeline_apprating import AppRatingPipeline
from .processing_apprating import AppRatingProcessor

AutoConfig.register(AppRatingConfig.model_type, AppRatingConfig)
AutoModel.register(AppRatingConfig, AppRatingModel)
AutoProcessor.register(AppRatingConfig, AppRatingProcessor)
PIPELINE_REGISTRY.register_pipeline("app-rating", AppRatingPipeline, pt_model=AutoModel, type="multimodal")
