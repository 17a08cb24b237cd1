"""Think with pictures, and see whether it was worth the compute."""
