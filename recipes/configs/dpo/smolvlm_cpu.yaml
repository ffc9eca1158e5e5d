# The run behind the packaged adapter, sized for two cores.
model: runs/sft
data: runs/preferences
output_dir: runs/dpo

beta: 0.1
max_length: null
learning_rate: 1.0e-5
per_device_train_batch_size: 1
gradient_accumulation_steps: 8
num_train_epochs: 1
activation_checkpointing: false
use_cpu: true
bf16: true
ddp_find_unused_parameters: true
seed: 0
save_steps: 10
save_total_limit: 1
logging_steps: 1
