def rate() -> None:
    """Placeholder."""
