"""Ways to answer a problem. Each is a frozen dataclass with one coroutine, listed in `registry.strategies`."""
