"""How each well was dosed, by the campaign file that it was proposed with."""

from collections.abc import Iterator
from contextlib import suppress

from platewise_agent.dosing.contents import Added, added_to
from platewise_agent.dosing.doses import Doser, UndosableError
from platewise_agent.dosing.procedure import procedure_of
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot


def as_dosed(state: Snapshot) -> Iterator[tuple[Experiment, Doser | None, list[Added]]]:
    """Each well that is learnt from. It has doses only if it was set up as `[dosing]` said."""
    versions = state.ledger.versions.items()
    dosers = {row: Doser(procedure_of(one.spec)) for row, one in versions if one.spec.dosing}
    for experiment in state.trusted:
        doser, added = dosers.get(experiment.well.version), []
        if doser and experiment.well.plate is not None and not experiment.actuals:
            with suppress(UndosableError):
                added = added_to(doser, experiment.well.condition)
        yield experiment, doser, added
