"""Plays a protocol on Opentrons' own engine, with simulated motors but a real deck configuration.

It runs in Opentrons' Python. It reads the protocol's path, the fixtures and the offsets of a
request for a run as JSON, and prints what happened.
"""

import asyncio
import json
import sys
from pathlib import Path

from opentrons.hardware_control.ot3api import OT3API
from opentrons.protocol_engine import Config, DeckType, LegacyLabwareOffsetCreate
from opentrons.protocol_engine.create_protocol_engine import create_protocol_engine
from opentrons.protocol_engine.error_recovery_policy import never_recover
from opentrons.protocol_reader import ProtocolReader
from opentrons.protocol_runner import RunOrchestrator


async def play(path, fixtures, offsets):
    source = await ProtocolReader().read_saved([Path(path)], directory=None)
    hardware = await OT3API.build_hardware_simulator()
    config = Config(
        robot_type="OT-3 Standard",
        deck_type=DeckType.OT3_STANDARD,
        use_virtual_pipettes=True,
        use_simulated_deck_config=False,
    )
    deck = [(one["cutoutId"], one["cutoutFixtureId"], None) for one in fixtures]
    engine = await create_protocol_engine(hardware, config, never_recover, deck_configuration=deck)
    run = RunOrchestrator.build_orchestrator(
        hardware_api=hardware,
        protocol_engine=engine,
        camera_provider=None,
        protocol_config=source.config,
    )
    for offset in offsets:
        await run.add_labware_offset(LegacyLabwareOffsetCreate(**offset))
    result = await run.run(deck, protocol_source=source)
    summary, commands = result.state_summary, engine.state_view.commands.get_all()
    heights = {offset.id: offset.vector.z for offset in summary.labwareOffsets}
    return {
        "status": summary.status.value,
        "errors": [error.detail for error in summary.errors],
        "uris": {one.location.slotName.value: one.definitionUri for one in summary.labware},
        "offsets": {
            x.location.slotName.value: heights[x.offsetId] for x in summary.labware if x.offsetId
        },
        "dispensed": [x.params.volume for x in commands if x.commandType == "dispense"],
    }


if __name__ == "__main__":
    print(json.dumps([asyncio.run(play(**case)) for case in json.load(sys.stdin)]))
