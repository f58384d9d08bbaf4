"""The ways in which a unit is spelt, and conversion between units."""

from platewise_agent.core.conditions import snap

TEMPERATURES = ("°C", "K", "°F")
TIMES = ("d", "h", "min", "s")

_SCALES: dict[str, tuple[float, float]] = {
    **{"°C": (0, 1), "K": (273.15, 1), "°F": (32, 1.8)},
    **{"d": (0, 1 / 24), "h": (0, 1), "min": (0, 60), "s": (0, 3600)},
    **{"M": (0, 1), "mM": (0, 1000)},
}
"""What each unit reads at 0 °C, h or M, and how many of it make one of those."""

_UNITS = {
    spelling: spellings.split()[0]
    for spellings in (
        "°C c degc degreesc celsius ºc oc ˚c ℃ °", "K kelvin", "°F f degf", "h hr hrs hour hours",
        "min mins minute minutes", "s sec seconds", "d day days", "M mol/l molar", "mM mmol/l",
        "µM μm um", "equiv eq equivalents", "mol%", "%", "L", "mL", "µL μl ul",
        "g", "mg", "kg", "mol", "mmol", "µmol μmol umol", "bar", "psi", "atm", "nm",
        "ppm µg/g μg/g ug/g mg/kg", "ppb ng/g",
        "µg μg ug", "nmol", "nL", "mbar", "kPa", "MPa", "cm", "V", "mV", "mA", "W",
        "rpm", "wt%", "vol%",
    )
    for spelling in spellings.casefold().split()
}  # fmt: skip


def known_unit(text: str) -> str | None:
    """The usual spelling of a unit, such as `h` for `hrs`."""
    return _UNITS.get(_bare(text))


def same_unit(*texts: str) -> bool:
    """Whether all that state a unit state the same one."""
    return len({known_unit(text) or _bare(text) for text in texts} - {""}) <= 1


def converted(number: float, unit: str, to: str) -> float:
    """A temperature, time or concentration in another unit of its kind, as `known_unit` spells."""
    (zero, size), (new_zero, new_size) = _SCALES[unit], _SCALES[to]
    return snap(new_zero + (number - zero) / size * new_size)


def _bare(text: str) -> str:
    return "".join(text.casefold().replace(".", "").split())
