"""Typed answers over the queries, a folder for each question. Every front reads these."""
