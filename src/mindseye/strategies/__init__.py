"""Ways to answer a problem: each a frozen dataclass with one coroutine, listed in the registry."""
