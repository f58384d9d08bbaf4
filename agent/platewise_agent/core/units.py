"""The ways in which a unit is spelt."""

TEMPERATURES = ("°C", "K", "°F")

_UNITS = {
    spelling: spellings.split()[0]
    for spellings in (
        "°C c degc degreesc celsius ºc oc ˚c ℃ °", "K kelvin", "°F f degf", "h hr hrs hour hours",
        "min mins minute minutes", "s sec seconds", "d day days", "M mol/l molar", "mM mmol/l",
        "µM μm um", "equiv eq equivalents", "mol%", "%", "ppm", "L", "mL", "µL μl ul",
        "g", "mg", "kg", "mol", "mmol", "µmol μmol umol", "bar", "psi", "atm", "nm",
        "ppb", "µg μg ug", "nmol", "nL", "mbar", "kPa", "MPa", "cm", "V", "mV", "mA", "W",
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


def _bare(text: str) -> str:
    return "".join(text.casefold().replace(".", "").split())
