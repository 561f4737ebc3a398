"""Similarity to the presences, the reliability threshold and pseudo-absences."""
