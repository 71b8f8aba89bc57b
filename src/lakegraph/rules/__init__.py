"""SHACL runs and their findings."""
