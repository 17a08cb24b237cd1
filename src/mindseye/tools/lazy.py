"""Tools whose network is loaded when it is first needed."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from mindseye.errors import InputError, ToolError, needs_extra
from mindseye.models.neural.worker import compute
from mindseye.tools.function import FunctionTool

Network = TypeVar("Network")
Result = TypeVar("Result")


class Lazy(Generic[Network]):
    """A network that `mindseye.tools.networks.<module>` provides through `check(name)` and `load`."""

    def __init__(
        self, module: str, name: str, device: str, *, extra: str = "local", trusted: bool = False
    ) -> None:
        """A `trusted` one is not checked if its packages are there, since importing them takes seconds."""
        self.name = name
        self.failure: str | None = None
        self.is_loading = False
        self.on_failure: Callable[[str], None] = lambda reason: None
        self._module, self._device, self._extra = module, device, extra
        self._trusted = trusted
        self._network: Network | None = None

    async def check(self) -> None:
        """Raise `ToolError` if loading is sure to fail, without the memory that it would take."""
        if not (self._trusted and all(map(find_spec, ("torch", "transformers")))):
            await compute(lambda: self._attempt("check", self.name))

    async def run(self, work: Callable[[Network], Result]) -> Result:
        return await compute(lambda: work(self._loaded()))

    def _loaded(self) -> Network:
        if self._network is None:
            self.is_loading = True
            try:
                self._network = self._attempt("load", self.name, self._device)
            finally:
                self.is_loading = False
        return self._network

    def _attempt(self, step: str, *arguments: str) -> Any:
        """A failure is final, so a missing network is looked for, and reported, once."""
        if self.failure is None:
            try:
                with needs_extra(self._extra, "It"):
                    module = import_module(f"mindseye.tools.networks.{self._module}")
                return getattr(module, step)(*arguments)
            except InputError as error:
                self.failure = str(error)
                self.on_failure(self.failure)
        raise ToolError("it could not be loaded.")


class NeuralTool(FunctionTool):
    def __init__(self, function: Callable[..., Any], network: Lazy[Any]) -> None:
        super().__init__(function, {"network": network.name})
        self.network = network

    @property
    def failure(self) -> str | None:
        return self.network.failure

    async def prepare(self) -> None:
        await self.network.run(lambda network: None)
