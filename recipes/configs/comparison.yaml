# Two cores cannot fine-tune the baselines, so each is a logistic regression on a frozen backbone.
# comparison_untried.yaml has those whose backbones could not be downloaded.
systems:
  Majority: majority
  TF-IDF: {features: [tfidf]}
  ResNet-50, image: {features: [{image: microsoft/resnet-50}]}
  ViT, image: {features: [&vit {image: google/vit-base-patch16-224}]}
  BERT, text: {features: [{text: google-bert/bert-base-uncased, tokens: 64}]}
  RoBERTa, text: {features: [&roberta {text: FacebookAI/roberta-base, tokens: 96}]}
  ViT + RoBERTa: {features: [*vit, *roberta]}
  MiniLM, text: {features: [&minilm {text: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, tokens: 192}]}
  SigLIP2, image: {features: [&siglip_image {image: google/siglip2-base-patch16-224}]}
  SigLIP2, text: {features: [&siglip_text {text: google/siglip2-base-patch16-224, tokens: 64}]}
  SigLIP2: {features: [*siglip_text, *siglip_image]}
  Joined: {features: [tfidf, *minilm, *siglip_text, *siglip_image]}

  Paper: {config: rater/paper_cpu.yaml}
  Paper, image: {config: rater/paper_cpu.yaml, without: text}
  Paper, text: {config: rater/paper_cpu.yaml, without: images}
  Paper, UniCL: {config: rater/paper_cpu.yaml, model: {contrastive_loss: unicl}}
  Paper, cross-entropy: {config: rater/paper_cpu.yaml, model: {contrastive_loss: symmetric_cross_entropy}}
  Paper, no style: {config: rater/paper_cpu.yaml, model: {use_style: false}}
  Paper, self-attention: {config: rater/paper_cpu.yaml, model: {use_cross_attention: false}}

  Default: {config: rater/default.yaml}
  Default, text: {config: rater/default.yaml, without: images}
  Default with style: {config: rater/default.yaml, model: {trainable_blocks: 1, use_style: true}}

contrasts:
  - [Default, Joined]
  - [Default, TF-IDF]
  - [Default, "Default, text"]
  - [Default, Default with style]
  - [Default, Paper]
  - [Paper, SigLIP2]
  - [Paper, "Paper, image"]
  - [Paper, "Paper, text"]
  - [Paper, "Paper, UniCL"]
  - [Paper, "Paper, cross-entropy"]
  - [Paper, "Paper, no style"]
  - [Paper, "Paper, self-attention"]
plot: [Default, Paper, Joined]
