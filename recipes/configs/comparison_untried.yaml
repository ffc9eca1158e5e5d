# Untried on real weights: these backbones could not be downloaded. Their code paths are tested on tiny random models.
systems:
  CLIP, image: {features: [&clip_image {image: openai/clip-vit-base-patch16}]}
  CLIP, text: {features: [&clip_text {text: openai/clip-vit-base-patch16, tokens: 77}]}
  CLIP: {features: [*clip_text, *clip_image]}
  BLIP: {features: [{text: Salesforce/blip-itm-base-coco, tokens: 256}, {image: Salesforce/blip-itm-base-coco}]}
  # The vision tower fine-tuned with CLIP's loss for 13 epochs at batch 384, with no style or cross-attention.
  CLIP, fine-tuned: {config: rater/clip_finetuned.yaml}
  Paper, full size: {config: rater/paper.yaml}
contrasts:
  - ["Paper, full size", CLIP]
  - ["Paper, full size", "CLIP, fine-tuned"]
