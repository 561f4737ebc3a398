"""Fitting, saving and applying distribution models."""
