"""Immutable, picklable, JSON-ready types that every layer shares."""
