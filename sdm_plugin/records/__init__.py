"""Occurrence records: from files and layers to cells of the grid."""
