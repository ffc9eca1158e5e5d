# The run behind the packaged adapter, sized for two cores.
model: HuggingFaceTB/SmolVLM-256M-Instruct
model_revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3
data: runs/metadata2crd
output_dir: runs/sft
max_examples: 2800

lora_rank: 16
lora_alpha: 32
lora_first_block: 10

# A cut could fall in the image or the answer. The builder shortens the description instead.
max_length: null
learning_rate: 5.0e-4
per_device_train_batch_size: 2
gradient_accumulation_steps: 4
num_train_epochs: 1
warmup_steps: 0.03
activation_checkpointing: false
use_cpu: true
bf16: true
ddp_find_unused_parameters: true  # a batch with no image leaves the projector unused
seed: 0
save_steps: 40
save_total_limit: 1
logging_steps: 10
