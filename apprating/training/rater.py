"""Trains a rater from start to finish: both stages, then calibration."""

import dataclasses
from pathlib import Path

import torch
from transformers import TrainingArguments, set_seed

from apprating.errors import InputError
from apprating.rater import save_rater
from apprating.training.arguments import RaterArguments
from apprating.training.backbone_features import BackboneFeatures
from apprating.training.calibration import calibrate
from apprating.training.concept_fitting import fit_image_concepts, fit_text_concepts
from apprating.training.encoder_stage import train_encoder
from apprating.training.examples import Example, digest, load_examples
from apprating.training.head_features import HeadFeatures, ngrams_of
from apprating.training.head_stage import HeadOptions, train_head
from apprating.training.resuming import optimization_settings
from modeling_apprating.backbones import describe_backbones
from modeling_apprating.modeling_apprating import AppRatingModel
from modeling_apprating.precision import fast_dtype
from modeling_apprating.pretraining_apprating import AppRatingForPreTraining
from modeling_apprating.processing_apprating import AppRatingProcessor

HEAD_FIELDS = (
    "head",
    "head_width",
    "topic_width",
    "concept_weight",
    "head_dropout",
    "head_uses_fusion",
    "vote_inputs",
    "ngram_vocabulary",
)


def split_files(folders: list[str], split: str) -> list[str]:
    if not folders:
        raise InputError("No training data: pass --data with folders that builders/listings.py wrote")
    files: list[str] = []
    for folder in folders:
        found = sorted(Path(folder).glob(f"{split}.*")) or sorted(Path(folder).glob(f"{split}-*"))
        if not found:
            raise InputError(f"{folder}: has no {split} file; builders/listings.py writes one")
        files += map(str, found)
    return files


def train_rater(options: RaterArguments, args: TrainingArguments) -> AppRatingModel:
    """Finished stages are kept under `output_dir`, so the same call resumes, and a new head reuses the encoder."""
    train = load_examples(split_files(options.data, "train"), options.corrections)
    validation = load_examples(split_files(options.data, "validation"), options.corrections)
    if not any(example.target for example in train):
        raise InputError(f"{', '.join(options.data)}: no training listing has a known rating")
    set_seed(args.seed)
    model = AppRatingModel(describe_backbones(**options.model)).to(args.device)
    model.backbones.dtype = fast_dtype(args.device)
    processor = AppRatingProcessor.from_config(model.config)
    backbone = BackboneFeatures(model.backbones, processor)

    encoder_fields = sorted((name, value) for name, value in options.model.items() if name not in HEAD_FIELDS)
    encoder_id = digest(
        train, encoder_fields, optimization_settings(args), options.backbone_learning_rate, options.cached_views
    )
    _first_stage(model, train, backbone, options, _stage_arguments(args, f"encoder-{encoder_id}"))
    model.vocabulary.cpu().fit(ngrams_of(backbone, [example.sentences])["ngram_keys"] for example in train)
    _round_to_stored_precision(model.to(args.device).eval())

    with args.main_process_first():
        features = HeadFeatures(model, backbone, train + validation)
        cached = features(train)
    fit_text_concepts(model, processor, torch.cat([app.sentence_embeds for app in cached]))
    fit_image_concepts(model, torch.cat([app.image_embeds for app in cached]))

    set_seed(args.seed)
    head_args = dataclasses.replace(args, **options.head_training)
    head_id = digest(encoder_id, sorted(options.model.items()), optimization_settings(head_args), options.head_options)
    train_head(
        model, train, features, _stage_arguments(head_args, f"head-{head_id}"), HeadOptions(**options.head_options)
    )
    if args.should_save:
        _round_to_stored_precision(model)
        calibrate(model, validation, features, options.calibration_balance)
        model.config.trained_on = {"train": len(train), "validation": len(validation)}
        # An earlier model's figures must not be published as this one's.
        (Path(args.output_dir) / "evaluation.json").unlink(missing_ok=True)
        save_rater(model, processor, Path(args.output_dir))
    return model


def _first_stage(
    model: AppRatingModel,
    train: list[Example],
    backbone: BackboneFeatures,
    options: RaterArguments,
    args: TrainingArguments,
) -> None:
    finished = Path(args.output_dir) / "encoder.pt"
    if not finished.exists():
        set_seed(args.seed)
        stage = AppRatingForPreTraining(model.config).to(args.device)
        stage.backbones = model.backbones
        train_encoder(stage, train, backbone, args, options.backbone_learning_rate, options.cached_views)
        with args.main_process_first():
            if args.should_save:
                torch.save(stage.encoder.state_dict(), finished.with_suffix(".partial"))
                finished.with_suffix(".partial").replace(finished)
    model.encoder.load_state_dict(torch.load(finished, map_location="cpu"))
    model.encoder.requires_grad_(False)


def _stage_arguments(args: TrainingArguments, name: str) -> TrainingArguments:
    return dataclasses.replace(args, output_dir=str(Path(args.output_dir) / "stages" / name), push_to_hub=False)


@torch.no_grad()
def _round_to_stored_precision(model: AppRatingModel) -> None:
    """Weights are stored in half precision, and what is fitted after this must see them as users will."""
    for value in model.parameters():
        value.copy_(value.half())
