"""Telling people what a scan found."""
