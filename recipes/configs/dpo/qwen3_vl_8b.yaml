# The paper's model, for GPUs. Untried at this size. docs/explainer.md works out the memory.
# accelerate launch --config_file recipes/configs/launch/multi_gpu.yaml recipes/dpo.py --config THIS_FILE
model: runs/sft-qwen
data: runs/preferences
output_dir: runs/dpo-qwen

beta: 0.1
max_length: null
learning_rate: 5.0e-6
per_device_train_batch_size: 1
gradient_accumulation_steps: 8
num_train_epochs: 1
warmup_steps: 0.03
activation_checkpointing: true
bf16: true
ddp_find_unused_parameters: true
seed: 0
save_steps: 100
save_total_limit: 1
