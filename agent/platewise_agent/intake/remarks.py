"""What the columns beside a result say of it: that it failed, is set aside, or is simulated."""

import re

from platewise_agent.tables import Table, heading_key

_STATUS = re.compile(r"(well|sample|injection|run|analysis|qc)?(status|flag)|qc")
_COMMENT = re.compile(r"(comment|note|remark|observation)s?")
MISHAP = (
    r"((tip|line|needle|vial|well) )?(clog(ged)?|blocked|spil(l|t|led)|leak(ed)?)( tip| line)?"
    r"|not (injected|dosed)|no injection"
)
"""Words that can only mean that a well says nothing of its chemistry, wherever they stand."""
_MISHAP = re.compile(MISHAP)
_SPOILT = re.compile(
    r"(\w+ )?fail(ed|ure)?\b.*|error\b.*|.*\bclog(ged)?\b.*|invalid|excluded?|rejected|aborted"
    r"|retracted|lost|not? inject(ed|ion)|not (run|measured)|" + MISHAP
)
_YES, _NO = ("true", "yes", "y", "x", "1"), ("false", "no", "n", "0")
_TICKS = {
    "failed": (_YES, "failed"),
    **dict.fromkeys(("exclude", "excluded", "invalid"), (_YES, "excluded")),
    **dict.fromkeys(("include", "included", "valid"), (_NO, "excluded")),
}
"""By heading of a column of yes and no: the answers that spoil a row, and their status."""
_FLAGGED = re.compile(r".+, marked '.+'")
_EXPORTED = {
    "origin": {"simulated", "entered"},
    "set_aside": {"held", "rejected", "doubted", "changed"},
}
_LABELS = ("measure", "unit", "units")


def remark_columns(table: Table, name: str) -> list[int]:
    """The columns that qualify the results of the target called `name`."""
    marks = (_exported(table, "origin"), _exported(table, "set_aside"), bound_column(table, name))
    return [*_status_columns(table, name), *(column for column in marks if column is not None)]


def bound_column(table: Table, *names: str) -> int | None:
    """Where an export says `below` or `above`, or gives the whole bound, such as `<5%`."""
    return table.find(*(f"{name}_bound" for name in names))


def with_bounds(table: Table, column: int, *names: str) -> list[str]:
    """A column of results, with the bounds that stand beside its empty cells."""
    cells = table.column(column)
    if (bounds := bound_column(table, *names, table.header[column])) is None:
        return list(cells)
    pairs = zip(cells, table.column(bounds), strict=True)
    return [text or bound * bound.startswith(("<", ">")) for text, bound in pairs]


def stated_measures(table: Table, column: int, name: str) -> set[str]:
    """The measures and units that are written beside the results in a column."""
    own = [heading_key(name) + word for word in _LABELS]
    own.append(heading_key(table.header[column]) + "type")  # as SURF has it
    return {
        text
        for other, key in enumerate(map(heading_key, table.header))
        if key in own or (key in _LABELS and other == column + 1)
        for text in set(table.column(other)) - {""}
    }


def simulated_rows(table: Table) -> set[int]:
    """The rows that an export marks as coming from a simulated lab."""
    column = _exported(table, "origin")
    cells = () if column is None else table.column(column)
    return {row for row, text in enumerate(cells) if text == "simulated"}


def set_aside_rows(table: Table) -> set[int]:
    """The rows that an export marks as being of a held or rejected plate."""
    column = _exported(table, "set_aside")
    return {row for row, text in enumerate(() if column is None else table.column(column)) if text}


def spoilt_rows(table: Table, name: str) -> dict[int, str]:
    """The rows whose status says that the well or its analysis failed, with those words."""
    spoilt = {}
    for column in _status_columns(table, name):
        answers, status = _TICKS.get(_beyond(table.header[column], name), ((), ""))
        for row, text in enumerate(table.column(column)):
            if text.casefold() in answers:
                spoilt[row] = status
            elif text and _SPOILT.fullmatch(text[:200].casefold()):
                spoilt[row] = text
    # In a comment, `failed` may only say that the reaction gave nothing.
    for column, heading in enumerate(table.header):
        if _COMMENT.fullmatch(heading_key(heading)):
            cells = enumerate(table.column(column))
            spoilt |= {row: text for row, text in cells if _MISHAP.fullmatch(text.casefold())}
    return spoilt


def flagged(raw: str, status: str) -> str:
    """The text kept for a cell that its status overrules."""
    return f"{raw}, marked '{status}'" if raw else status


def is_flagged(raw: str) -> bool:
    return _FLAGGED.fullmatch(raw) is not None


def _status_columns(table: Table, name: str) -> list[int]:
    keys = (_beyond(heading, name) for heading in table.header)
    return [column for column, key in enumerate(keys) if key in _TICKS or _STATUS.fullmatch(key)]


def _beyond(heading: str, name: str) -> str:
    """`status` for both `Status` and `yield_status`."""
    return heading_key(heading).removeprefix(heading_key(name))


def _exported(table: Table, heading: str) -> int | None:
    """A column of that name which holds only an export's words, and so is no factor."""
    if heading not in table.header:
        return None
    column = table.header.index(heading)
    return column if set(table.column(column)) - {""} <= _EXPORTED[heading] else None
