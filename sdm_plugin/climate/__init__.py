"""Climate surfaces: from stations and climate models to bioclimatic variables."""
