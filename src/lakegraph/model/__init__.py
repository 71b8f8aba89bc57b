"""Vocabulary, IRIs, names, scopes and errors. It imports nothing else of ours."""
