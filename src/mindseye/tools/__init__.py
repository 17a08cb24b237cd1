"""Typed functions that make pictures for a model. Only `networks` imports torch, and only when used."""
