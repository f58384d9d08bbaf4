"""From the names in an earlier campaign file to today's. Stored rows are never rewritten."""

from collections.abc import Mapping, Sequence

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.spec import Spec
from platewise_agent.spec.edits import OldFactor


class Translation:
    """Follows the declarations of each `later` file in turn, the last of which is today's.

    `factors` and `targets` give today's name for each of `old`'s. One that has left the file
    keeps its last name. `earlier` holds the level that each factor added since then had.
    """

    def __init__(self, old: Spec, later: Sequence[Spec]) -> None:
        self.old = old
        self.factors = {name: name for name in old.factors}
        self.targets = {name: name for name in old.targets}
        self.earlier: dict[str, Level] = {}
        self.mended: set[str] = set()
        self._today = later[-1] if later else old
        self._levels: dict[str, dict[str, str]] = {name: {} for name in old.factors}
        for spec in later:
            self._follow(spec)
        self._same = (
            self.factors == {name: name for name in self._today.factors}
            and not any(self._levels.values())
            and not self.earlier
            and all(f.choose == old.factors[name].choose for name, f in self._today.factors.items())
        )

    def level(self, factor: str, level: Level) -> Level:
        """Today's name for a level of the factor that was called `factor`."""
        return _renamed(level, self._levels[factor])

    def levels(self, levels: Condition) -> dict[str, Level]:
        """Some factors' levels in today's names."""
        renamed = {self.factors[name]: self.level(name, x) for name, x in levels.items()}
        return {name: self._shaped(name, level) for name, level in renamed.items()}

    def condition(self, condition: Condition) -> tuple[Condition, Condition]:
        """The levels of today's factors, and those of the factors that have left the file."""
        if self._same:
            return condition, {}
        added = {name: self._shaped(name, level) for name, level in self.earlier.items()}
        levels = added | self.levels(condition)
        return {name: levels.pop(name) for name in self._today.factors if name in levels}, levels

    def _shaped(self, name: str, level: Level) -> Level:
        """One level is the set of that level, for a factor that has gained or lost `choose`."""
        if (factor := self._today.factors.get(name)) is None:
            return level
        if factor.choose is not None and isinstance(level, str):
            return (level,)
        if factor.choose is None and isinstance(level, tuple) and len(level) == 1:
            return level[0]
        return level

    def _follow(self, spec: Spec) -> None:
        factors, targets = _new_names(spec.factors), _new_names(spec.targets)
        self.factors = {old: factors.get(name, name) for old, name in self.factors.items()}
        self.targets = {old: targets.get(name, name) for old, name in self.targets.items()}
        self.earlier = {factors.get(name, name): level for name, level in self.earlier.items()}
        old_names = {name: old for old, name in self.factors.items()}
        for name, factor in spec.factors.items():
            if name in old_names:
                so_far = self._levels[old_names[name]]
                onwards = {old: factor.new_names.get(new, new) for old, new in so_far.items()}
                self._levels[old_names[name]] = factor.new_names | onwards
            elif (level := self.earlier.get(name)) is not None or factor.earlier is not None:
                stated = level if factor.earlier is None else factor.earlier
                assert stated is not None
                self.earlier[name] = _renamed(stated, factor.new_names)
        for column in (*spec.factors.values(), *spec.targets.values()):
            self.mended.update(column.mended)


def _new_names(columns: Mapping[str, OldFactor]) -> dict[str, str]:
    return {column.was: name for name, column in columns.items() if column.was}


def _renamed(level: Level, names: Mapping[str, str]) -> Level:
    if isinstance(level, tuple):
        return tuple(sorted({names.get(member, member) for member in level}))
    return names.get(level, level) if isinstance(level, str) else level
