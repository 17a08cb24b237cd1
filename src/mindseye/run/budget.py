"""A cap on the money that one command spends, whoever is paid: models, a judge or a generator."""

import asyncio
import math
from collections.abc import Mapping
from weakref import WeakValueDictionary

from pydantic import JsonValue

from mindseye.core.forwarding import Forwarding
from mindseye.core.image import Image
from mindseye.core.model import Model, Reply, Request
from mindseye.core.tool import Tool, ToolResult
from mindseye.core.usage import Prices, Usage, WastedCall
from mindseye.errors import InputError, RunStopped


class CapReached(RunStopped):
    """The command has spent its --max-cost."""


class Budget:
    """One sum over all that it wraps. No paid call starts once `max_cost` is spent.

    Calls under way finish, so spending can pass the cap by the cost of each model's `concurrency` calls.
    Calls replayed from a run folder never get here, and so cost nothing. With no cap, nothing is wrapped.
    """

    def __init__(self, max_cost: float | None = None) -> None:
        if max_cost is not None and not 0 <= max_cost < math.inf:
            raise InputError(f"--max-cost is {max_cost}. Give an amount of 0 or more.")
        self.max_cost = max_cost
        self.spent = 0.0
        self._lost_count: str | None = None
        self._rates: list[tuple[Mapping[str, JsonValue], Prices]] = []

    def model(self, model: Model, prices: Prices | None, role: str = "") -> Model:
        """`role` starts the names of its flags, as in --judge-price-input.

        Without `prices` a local model is free, and one that is wrapped already costs the same again.
        """
        if self.max_cost is None:
            return model
        name, flag = str(model.settings["model"]), f"--{role}-price" if role else "--price"
        prices = prices or next((known for same, known in self._rates if same == model.settings), None)
        if prices is None and name.startswith("hf/"):
            return model
        if prices is None:
            raise InputError(
                f"--max-cost counts what {name} costs too. Give {flag}-input and {flag}-output, "
                "for a million tokens, or 0 if it is free."
            )
        self._rates.append((model.settings, prices))
        return _PaidModel(model, prices, self)

    def tools(self, tools: Mapping[str, Tool], prices: Prices | None) -> dict[str, Tool]:
        if self.max_cost is None:
            return dict(tools)
        price = prices.picture if prices else None
        if price is None and any(map(_buys, tools.values())):
            raise InputError("--max-cost counts bought pictures too. Give --price-picture, for one picture.")
        return {name: _PaidTool(tool, price, self) for name, tool in tools.items()}

    def check(self) -> None:
        if self._lost_count:
            raise RunStopped(
                f"{self._lost_count}, so --max-cost cannot be kept. "
                "What was paid for is saved. Run without --max-cost, and bound the run with --limit."
            )
        if self.max_cost is not None and self.spent >= self.max_cost:
            raise CapReached(
                f"This command has spent {self.spent:.6g}, which reaches --max-cost {self.max_cost:g}. "
                "Calls under way are finished and add to that. "
                "What was paid for is saved: the same command goes on from here, with the cap anew."
            )

    def lose_count(self, why: str) -> None:
        self._lost_count = why


class _PaidModel(Forwarding):
    def __init__(self, model: Model, prices: Prices, budget: Budget) -> None:
        super().__init__(model)
        self._prices, self._budget = prices, budget
        self._slots: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakValueDictionary()

    async def generate(self, request: Request) -> Reply:
        # Calls queue here, ahead of the check. In the model's own queue they would already be past it.
        slots = self._slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(self.concurrency))
        async with slots:
            self._budget.check()
            try:
                reply: Reply = await self._wrapped.generate(request)
            except WastedCall as error:
                self._pay(error.usage)
                raise
            self._pay(reply.usage + (reply.overhead or Usage()))
            return reply

    def _pay(self, usage: Usage) -> None:
        if (cost := usage.money(self._prices)) is not None:
            self._budget.spent += cost
        elif self._prices.input or self._prices.output:
            self._budget.lose_count(f"{self.settings['model']} did not report its token usage")


class _PaidTool(Forwarding):
    """A user's own tool is known to buy pictures only once it has."""

    def __init__(self, tool: Tool, price: float | None, budget: Budget) -> None:
        super().__init__(tool)
        self._price, self._budget, self._buys = price, budget, _buys(tool)

    async def __call__(self, image: Image | None, arguments: Mapping[str, JsonValue]) -> ToolResult:
        if self._buys:
            self._budget.check()
        # A picture takes long and its price is known, so it counts from the moment that it is ordered.
        ordered = (self._price or 0) * self._buys
        self._budget.spent += ordered
        try:
            result: ToolResult = await self._wrapped(image, arguments)
        except WastedCall as error:
            self._pay(error.usage)
            raise
        finally:
            self._budget.spent -= ordered
        self._pay(result.usage)
        return result

    def _pay(self, usage: Usage) -> None:
        if usage.bought_pictures:
            self._buys = True
            self._budget.spent += usage.bought_pictures * (self._price or 0)
            if self._price is None:
                self._budget.lose_count(f"{self.name} buys pictures, and --price-picture is not given")


def _buys(tool: Tool) -> bool:
    return str(tool.settings.get("generator")).startswith("openai/")
