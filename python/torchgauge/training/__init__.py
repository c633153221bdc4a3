"""A training step, and the reference that measures its tensors."""
