"""The units that answers come in, and how they convert."""

import re
from fractions import Fraction

SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

# What is measured: {the spellings of a unit: its size}. Plurals and powers are derived.
_TABLE = {
    "length": {
        "mm millimeter millimetre": "0.001",
        "cm centimeter centimetre": "0.01",
        "dm decimeter decimetre": "0.1",
        "m meter metre": "1",
        "km kilometer kilometre": "1000",
        "in inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "yd yard": "0.9144",
        "mi mile": "1609.344",
    },
    "mass": {"mg milligram": "0.001", "g gram": "1", "kg kilogram": "1000", "lb pound": "453.59237"},
    "time": {"ms millisecond": "0.001", "s sec second": "1", "min minute": "60", "h hr hour": "3600"},
    "capacity": {"ml milliliter millilitre": "0.001", "l liter litre": "1"},
    "speed": {"m/s": "1", "km/h kph": "5/18", "mph": "0.44704"},
    "money": {"dollar usd $": "1", "cent ¢": "0.01"},
    "voltage": {"mv millivolt": "0.001", "v volt": "1", "kv kilovolt": "1000"},
    "power": {"w watt": "1", "kw kilowatt": "1000"},
    "angle": {"° deg degree": "1"},
    "share": {"% percent percentage": "1"},
    "acceleration": {"m/s^2": "1"},
    "celsius": {"°c celsius": "1"},
    "fahrenheit": {"°f fahrenheit": "1"},
    "euro": {"euro eur €": "1"},
    "plain": {"unit": "1"},
}
_NAMES = {word: words.split()[0] for units in _TABLE.values() for words in units for word in words.split()}
_SIZES = {
    words.split()[0]: (kind, Fraction(size))
    for kind, units in _TABLE.items()
    for words, size in units.items()
}
_SIZES |= {
    f"{name}^{power}": (f"{kind}^{power}", size**power)
    for name, (kind, size) in _SIZES.items()
    if kind in ("length", "plain")
    for power in (2, 3)
}


def unit_name(unit: str) -> str:
    """One spelling for a unit, and the singular of any other word."""
    unit = re.sub(r" ?\^ ?\{?([23])\}?", r"^\1", unit.lower().strip(" ."))
    unit = re.sub(r"^(?:°|degrees?) ?([cf])(?:elsius|ahrenheit)?$", r"°\1", unit)
    if power := re.fullmatch(r"(square|sq\.?|cubic) (\w+)", unit):
        return f"{unit_name(power[2])}^{3 if power[1] == 'cubic' else 2}"
    if power := re.fullmatch(r"([a-z]+)\^?([23])", unit):
        return f"{unit_name(power[1])}^{power[2]}"
    singular = unit.removesuffix("s")
    return _NAMES.get(unit) or _NAMES.get(singular, singular)


def is_unit(unit: str) -> bool:
    return unit_name(unit) in _SIZES


def convert(value: Fraction, source: str, target: str) -> Fraction | None:
    """None where the two are not known to measure the same thing."""
    if source == target or (source == "°" and target in ("°c", "°f")):
        return value
    if source in _SIZES and target in _SIZES and _SIZES[source][0] == _SIZES[target][0]:
        return value * _SIZES[source][1] / _SIZES[target][1]
    return None
