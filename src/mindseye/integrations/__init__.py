"""Where users meet mindseye from other software."""
