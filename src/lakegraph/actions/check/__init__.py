"""Judging proposed changes against a scan. They are applied to a draft, whose net effect `impact` judges."""
