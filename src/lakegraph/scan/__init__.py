"""Scopes, orchestration and progress of a scan."""
