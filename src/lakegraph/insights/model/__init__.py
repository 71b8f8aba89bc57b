"""Refining the default insights with a language model."""
