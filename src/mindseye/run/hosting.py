"""A command's model and tools: loaded in this process or on a Ray cluster, and held to its budget."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

from mindseye.core.model import Model
from mindseye.core.options import LoopOptions, Settings, pick
from mindseye.core.problem import Example
from mindseye.errors import InputError, needs_extra
from mindseye.registry.identity import keeping_identity
from mindseye.registry.keys import share_key
from mindseye.run.budget import Budget
from mindseye.run.cascade import Cascade, beside_each_alone
from mindseye.run.experiment import Experiment
from mindseye.run.fallback import fallback_from, prices_with
from mindseye.run.loading import UserTool, model_from, tools_from
from mindseye.session import Needs, Strategy


@asynccontextmanager
async def hosted(
    strategies: Mapping[str, Strategy],
    model: str | Model,
    tools: Sequence[UserTool],
    options: Mapping[str, Any],
    examples: Sequence[Example] = (),
    *,
    also: Sequence[object] = (),
    taught: Mapping[str, Any] = {},
    each_alone: bool = False,
) -> AsyncIterator[Experiment]:
    """An experiment that is ready to run. `also` are others whose `needs` it must meet, such as controls.

    `taught` are a lesson's settings for its own model. With a fallback each strategy becomes its cascade or,
    with `each_alone`, stands beside that and its run on the second model.
    """
    [options] = share_key({**options, "model": model})
    del options["model"]
    own, settings = pick(LoopOptions, options), pick(Settings, {**taught, **options})
    prices, needs = own.prices(), Needs.of(*strategies.values(), *also)
    fallback = await fallback_from(options)
    async with AsyncExitStack() as held:
        held.enter_context(keeping_identity(strategies.values()))
        if own.ray is not False:
            with needs_extra("ray", "--ray"):
                from mindseye.run.cluster import on_workers

            address = own.ray if own.ray and isinstance(own.ray, str) else None
            sent = {name: value for name, value in options.items() if not name.startswith("fallback")}
            loaded, kit, left_out, versions = await held.enter_async_context(
                on_workers(address, own.ray_workers, model, needs, tools, sent)
            )
        elif own.ray_workers:
            raise InputError("--ray-workers needs --ray.")
        else:
            # A missing tool is found sooner than a model is loaded.
            kit, left_out = await tools_from(needs, tools, options)
            loaded, versions = await model_from(model, options), {}
        budget = Budget(own.max_cost)
        loaded, kit = budget.model(loaded, prices), budget.tools(kit, prices)
        experiment = Experiment(
            examples, strategies, loaded, settings, kit, prices, left_out, versions, budget
        )
        experiment.check()
        if fallback:
            cascades = {name: Cascade.of(one, fallback) for name, one in strategies.items()}
            experiment = replace(
                experiment,
                strategies=beside_each_alone(cascades) if each_alone else cascades,
                fallback=replace(fallback, model=budget.model(fallback.model, fallback.prices, "fallback")),
                prices=prices_with(fallback, loaded, prices),
            )
            held.enter_context(keeping_identity(experiment.strategies.values()))
        yield experiment
