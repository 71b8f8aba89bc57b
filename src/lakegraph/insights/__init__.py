"""Suggestions made from metadata alone, each with a method, a confidence and a reason."""
