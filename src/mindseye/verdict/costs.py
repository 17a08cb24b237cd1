"""A cost as the summary and the export give it."""

from mindseye.core.usage import Prices, Usage
from mindseye.verdict.summary import Cost


def itemise(usage: Usage, prices: Prices | None) -> Cost:
    return {**usage.counts, "tokens": usage.tokens, "money": usage.money(prices)}


def per_item(total: Cost, items: int) -> Cost:
    return {name: None if value is None or not items else value / items for name, value in total.items()}
