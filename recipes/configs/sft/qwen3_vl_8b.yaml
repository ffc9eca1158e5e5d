# The paper's model, for GPUs. Untried at this size. docs/explainer.md works out the memory.
# accelerate launch --config_file recipes/configs/launch/multi_gpu.yaml recipes/sft.py --config THIS_FILE
model: Qwen/Qwen3-VL-8B-Instruct
data: runs/metadata2crd
output_dir: runs/sft-qwen

lora_rank: 16
lora_alpha: 32
lora_first_block: 0

max_length: null
learning_rate: 1.0e-4
per_device_train_batch_size: 2
gradient_accumulation_steps: 8
num_train_epochs: 1
warmup_steps: 0.03
activation_checkpointing: true
bf16: true
ddp_find_unused_parameters: true
seed: 0
save_steps: 200
save_total_limit: 1
