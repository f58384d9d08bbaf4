"""A checker of plates that works from the campaign file's raw tables, and shares no code."""

import re
from collections import Counter, defaultdict

SHAPES = {24: (4, 6), 48: (6, 8), 96: (8, 12), 384: (16, 24), 1536: (32, 48)}


def position(well):
    letters, digits = re.fullmatch(r"([A-Z]+)(\d+)", well).groups()
    return ord(letters[-1]) - ord("A") + 26 * (len(letters) - 1), int(digits) - 1


def inside(well, area):
    first, _, last = area.partition(":")
    corners = zip(position(first), position(well), position(last or first), strict=True)
    return all(low <= x <= high for low, x, high in corners)


def members(level):
    return level if isinstance(level, tuple) else (level,)


def matches(condition, lines):
    def met(level, line):
        return level > line["above"] if isinstance(line, dict) else level in line

    return all(any(met(x, line) for x in members(condition[n])) for n, line in lines.items())


def allowed(raw, condition):
    for name, factor in raw["factors"].items():
        absent = condition[name] in ("n/a", 0)
        if "only_with" in factor and matches(condition, factor["only_with"]) == absent:
            return False
    return not any(matches(condition, rule) for rule in raw.get("forbid", []))


def within_caps(raw, conditions, earlier=()):
    """Whether some conditions keep to max_levels, max_stocks and max_wells."""
    plate, factors = raw["plate"], raw["factors"]
    used = {n: {x for c in conditions for x in members(c[n])} - {"n/a"} for n in factors}
    stocks = sum(len(used[name]) for name, factor in factors.items() if "labels" in factor)
    return (
        all(len(used[name]) <= most for name, most in plate.get("max_levels", {}).items())
        and stocks <= plate.get("max_stocks", stocks)
        and all(
            sum(level in members(c[name]) for c in (*conditions, *earlier)) <= most
            for name, factor in factors.items()
            for level, most in factor.get("max_wells", {}).items()
        )
    )


def scope(raw, name):
    plate, factor = raw["plate"], raw["factors"][name]
    heated = factor.get("unit") in ("°C", "h") and name not in plate.get("max_levels", {})
    return factor.get("per", "plate" if heated or name in plate.get("same", []) else "well")


def check_plate(raw, wells, note="", earlier=()):
    """`earlier` holds the conditions of every well before this plate."""
    plate = raw["plate"]
    assert 0 < len(wells) <= plate["size"]
    assert len(wells) == plate["size"] or f"Only {len(wells)} of" in note
    assert len({well.name for well in wells}) == len(wells)
    rows, columns = SHAPES[plate.get("format", 1536)]
    for well in wells:
        row, column = position(well.name)
        assert row < rows and 0 <= column < columns
        assert not any(inside(well.name, area) for area in plate.get("empty", []))
        assert allowed(raw, well.condition) or well.role == "control"
        assert well.reason
    assert within_caps(raw, [well.condition for well in wells], earlier)

    for name in raw["factors"]:
        zones, per = defaultdict(set), scope(raw, name)
        for well in wells:
            if per == "block":
                (zone,) = (area for area in plate["blocks"] if inside(well.name, area))
            elif per in ("row", "column") and well.role != "control":
                zone = position(well.name)[per == "column"]
            else:
                zone = "all" if per == "plate" else well.name
            zones[zone].add(well.condition[name])
        assert all(len(levels) == 1 for levels in zones.values()), (name, per)

    def key(condition):
        return tuple(sorted(condition.items()))

    new = Counter(key(w.condition) for w in wells if w.role in ("experiment", "pinned"))
    assert max(new.values(), default=1) == 1
    assert not new.keys() & set(map(key, earlier))
    for well in wells:
        if well.role == "replicate":
            assert key(well.condition) in {*new, *map(key, earlier)}
    for control in plate.get("controls", []):
        found = [
            well.name
            for well in wells
            if well.role == "control" and control["condition"].items() <= well.condition.items()
        ]
        wanted = control.get("wells", 1)
        assert wanted in (found, len(found)) or "plate.controls" in note
