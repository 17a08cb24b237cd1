"""Ways to answer a problem: each a frozen dataclass with one coroutine.

A module's `BUILT_IN` gives its strategies their names, and the registry finds them there.
"""
