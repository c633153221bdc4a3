"""Builds transformers models, for the exporter and for the Python worker alike."""
