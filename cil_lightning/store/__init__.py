"""What a run folder holds. Only `tensors` imports torch."""
