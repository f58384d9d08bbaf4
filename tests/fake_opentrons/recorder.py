"""Stands for the protocol context and its pipettes, and lists a protocol's commands."""

from types import SimpleNamespace

# As api/src/opentrons/protocol_api/core/engine/_default_labware_versions.py, at API level 2.20.
VERSIONS = {"nest_96_wellplate_2ml_deep": 2, "corning_24_wellplate_3.4ml_flat": 2}


class Recorder:
    """`areas` are the parts of the deck that the protocol needs."""

    def __init__(self, source):
        self.commands, self.labware, self.areas = [("home", {})], [], []
        self.name, self.has_tip = "", False
        exec(source, scope := {})
        scope["run"](self)

    def load_labware(self, name, slot):
        uri = f"opentrons/{name}/{VERSIONS.get(name, 1)}"
        where = {"id": f"labware-{slot}", "location": {"slotName": slot}}
        self.labware.append({**where, "loadName": name, "definitionUri": uri})
        self.areas.append(slot)
        return Rack(slot)

    def load_labware_from_definition(self, definition, slot):
        return self.load_labware(definition["parameters"]["loadName"], slot)

    def load_trash_bin(self, slot):
        self.areas.append(f"movableTrash{slot}")

    def load_waste_chute(self):
        self.areas.append("1ChannelWasteChute")

    def load_instrument(self, name, *_):
        pipette = object.__new__(Recorder)
        vars(pipette).update(vars(self), name=name)
        return pipette

    def aspirate(self, volume, well, kind="aspirate"):
        params = {"labwareId": f"labware-{well.slot}", "wellName": well.name, "volume": volume}
        self.commands.append(
            (kind, {**params, "flowRate": 35, "pipetteId": self.name or "pipette"})
        )

    def dispense(self, volume, well):
        self.aspirate(volume, well, "dispense")

    def drop_tip(self):
        self.commands.append(
            ("moveToAddressableArea", {"pipetteId": "p", "addressableAreaName": "x"})
        )

    def pause(self, message):
        self.commands.append(("waitForResume", {"message": message}))

    def __getattr__(self, _):
        return lambda *_: None


class Rack(dict):
    def __init__(self, slot):
        self.slot = slot

    def __missing__(self, name):
        well = SimpleNamespace(slot=self.slot, name=name, load_liquid=lambda *_: None)
        well.top = lambda _: well
        return well
