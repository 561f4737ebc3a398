"""Scores of models and maps."""
