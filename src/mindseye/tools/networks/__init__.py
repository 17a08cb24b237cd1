"""The networks behind the tools. Every function here runs on the neural worker's thread."""

# Without the local extra, this fails at once and by name, before transformers prints notices of its own.
import torch  # noqa: F401
