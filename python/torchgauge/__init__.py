"""The parts of torchgauge that PyTorch and Hugging Face offer in Python alone."""
