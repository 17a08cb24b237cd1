"""What Inspect AI finds through the entry point: a solver for each strategy, and the local engine."""

from mindseye.integrations.inspect_ai import provider, solvers

__all__ = ["provider", "solvers"]
