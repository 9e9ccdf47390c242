# Docker and Podman see every card, whichever were given to the job. Slurm may renumber those, so the UUID names it.
card=$device
[ -z "${CUDA_VISIBLE_DEVICES+set}" ] || card=$(echo "$CUDA_VISIBLE_DEVICES," | cut -d , -f $((device + 1)))
[ -n "$card" ] || { echo "error: CUDA_VISIBLE_DEVICES leaves the job no GPU $device" >&2; exit 3; }
uuid=$(nvidia-smi --query-gpu=uuid --format=csv,noheader --id="$card" 2>/dev/null)
case $card:$uuid in MIG-*) ;; *:GPU-*) card=$uuid ;; esac
if [ "$runtime" = podman ]; then set -- "$@" --device "nvidia.com/gpu=$card"; else set -- "$@" --gpus "device=$card"; fi
set -- "$@" --env GPU=0
