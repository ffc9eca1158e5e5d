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

# Saving then writes a copy of the code beside the weights, so that the folder loads without this package.
AppRatingConfig.register_for_auto_class()
AppRatingModel.register_for_auto_class(AutoModel)
AppRatingProcessor.register_for_auto_class()
