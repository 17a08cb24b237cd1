"""The verdict in words, the same in the terminal and on the page."""

from collections.abc import Sequence

from mindseye.verdict import wording
from mindseye.verdict.comparing import LIFT_WORTH_SHOWING
from mindseye.verdict.summary import Comparison, Finding, Match


def find(
    strategy: str, baseline: str, comparisons: Sequence[Comparison], matches: Sequence[Match]
) -> Finding:
    own = [comparison for comparison in comparisons if comparison.strategy == strategy]
    base = next((comparison for comparison in own if comparison.kind == "baseline"), None)
    controls = [comparison for comparison in own if comparison.kind == "control"]
    details = []
    if base is None:
        opening = f"{strategy} is the baseline" if strategy == baseline else f"{strategy} has no lift"
        if strategy != baseline:
            details.append(f"No comparison with {baseline}: no item has a score from both.")
    else:
        opening = {
            "helps": f"{strategy} helps: {size(base)} over {baseline}",
            "hurts": f"{strategy} hurts: {size(base)} against {baseline}",
            "no evidence": f"No evidence that {strategy} helps or hurts: {size(base)} against {baseline}",
        }[base.verdict]
        if base.verdict == "no evidence" and not in_doubt(base):
            details += [reach(base)] * (base.detectable is None) + [remaining(base)]
    unmatched: dict[str, list[str]] = {}
    for match in matches:
        if match.strategy == strategy and match.reason and not wording.is_oracle(match.control):
            unmatched.setdefault(match.reason, []).append(match.control)
    details += [
        f"No comparison with {wording.listed(names)}: {reason}." for reason, names in unmatched.items()
    ]
    sentences = [f"{opening}.", *([base.note] if base and base.note else [])]
    sentences += at_equal_cost(controls)
    sentences += [f"Against {one.against}: {one.note}" for one in controls if in_doubt(one)]
    if any(comparison.kind == "upper bound" and comparison.verdict == "helps" for comparison in own):
        sentences.append("It even beats an oracle that picks the best sample.")
    return Finding(
        strategy=strategy,
        verdict=base.verdict if base else "no evidence",
        headline=" ".join(sentences),
        details=tuple(details),
    )


def is_placebo(strategy: str) -> bool:
    return ":blank" in strategy or ":swapped" in strategy


def conclude(comparisons: Sequence[Comparison]) -> str | None:
    """A strategy earns its compute only by beating the baseline and every control that could be matched."""
    against_base = [one for one in comparisons if one.kind == "baseline"]
    if not against_base:
        return None
    baseline = against_base[0].against
    winners: dict[str, list[str]] = {}
    for base in sorted(against_base, key=lambda one: -one.lift):
        if base.verdict != "helps" or is_placebo(base.strategy):
            continue
        controls = [one for one in comparisons if one.kind == "control" and one.strategy == base.strategy]
        unbeaten = [one.against for one in controls if one.verdict != "helps"]
        if not controls:
            rest = ", with no control at equal cost"
        elif unbeaten:
            rest = f", but showed no gain over {wording.listed(unbeaten, 'or')} at equal cost"
        else:
            rest = f", and also {wording.listed([one.against for one in controls])} at equal cost"
        winners.setdefault(rest, []).append(base.strategy)
    sentences = [f"{wording.listed(names)} beat {baseline}{rest}." for rest, names in winners.items()]
    sentences = sentences or [f"No strategy was shown to beat {baseline}."]
    if placebos := [
        one.strategy for one in against_base if one.verdict == "helps" and is_placebo(one.strategy)
    ]:
        sentences.append(f"{wording.listed(placebos)} beat {baseline} with no real thought, as a placebo.")
    if losers := [one.strategy for one in against_base if one.verdict == "hurts"]:
        sentences.append(f"{wording.listed(losers)} did worse than {baseline}.")
    if doubted := list(dict.fromkeys(one.strategy for one in comparisons if in_doubt(one))):
        sentences.append(f"Errors or unread replies leave {wording.listed(doubted)} in doubt.")
    return " ".join(sentences)


def in_doubt(comparison: Comparison) -> bool:
    """Whether errors or unread replies took its verdict away."""
    shown = comparison.p_adjusted < comparison.level and comparison.kind != "upper bound"
    return shown and comparison.verdict == "no evidence"


def remaining(comparison: Comparison) -> str:
    """What is left open by a comparison with no verdict."""
    least = f"{100 * LIFT_WORTH_SHOWING:.0f} points"
    if max(-comparison.low, comparison.high) < LIFT_WORTH_SHOWING:
        return f"Any difference from {comparison.against} is very likely under {least}."
    more = f"About {comparison.more_items:,} more items would show"
    if abs(comparison.lift) < LIFT_WORTH_SHOWING:
        return f"{more} a difference of {least}, if there is one."
    change = "gain" if comparison.lift > 0 else "loss"
    return f"{more} its {change} of {100 * abs(comparison.lift):.1f} points, if that is real."


def size(comparison: Comparison) -> str:
    return f"{wording.points(comparison.lift)} points ({wording.lift_interval(comparison)})"


def reach(comparison: Comparison) -> str:
    """What a comparison that found nothing could have found."""
    items = wording.count(comparison.n, "item")
    if comparison.clusters < comparison.n:
        items += f" in {wording.count(comparison.clusters, 'cluster')}"
    if comparison.detectable is None:
        return f"With {items}, no lift of any size could have been shown."
    smallest = wording.number(float(f"{100 * comparison.detectable:.2g}"))
    return f"The smallest lift that {items} could reliably show is about {smallest} points."


def at_equal_cost(controls: Sequence[Comparison]) -> list[str]:
    phrases = {
        "helps": "it beats",
        "hurts": "it loses to",
        "no evidence": "there is no evidence that it beats",
    }
    clauses = []
    for verdict, phrase in phrases.items():
        names = [one.against for one in controls if one.verdict == verdict]
        if names:
            clauses.append(f"{phrase} {wording.listed(names, 'or' if verdict == 'no evidence' else 'and')}")
    return [f"At equal cost {'; '.join(clauses)}."] if clauses else []
