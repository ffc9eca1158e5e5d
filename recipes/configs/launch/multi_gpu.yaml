# One machine, with a whole copy of the model on each GPU. Pass --num_processes for another count.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 4
mixed_precision: bf16
use_cpu: false
