"""The PyLabRobot lab, on PyLabRobot's simulator with its tracking of volumes and tips."""

import asyncio
import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from platewise_agent.loop import Campaign
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store.logbook import Logbook
from tests.bench import cli
from tests.dosed import EVAPORATING, campaign_in, measure, totals, write

backends = pytest.importorskip("pylabrobot.liquid_handling.backends")

HAMILTON = {"robot": "hamilton"}
LAB = {"kind": "pylabrobot", "backend": "simulator"}
FULL = {("plate1", f"A{column}"): 100 for column in range(1, 5)}


class Crash(BaseException):
    pass


@pytest.fixture
def bench(monkeypatch):
    """What the simulator was told to dispense. `mishap` is awaited at dispense number `at`."""
    seen = SimpleNamespace(given=Counter(), count=0, at=None, mishap=None, deck=None)

    async def dispense(backend, ops, use_channels):
        if seen.count == seen.at:
            seen.at = None
            await seen.mishap()
        well, seen.deck = ops[0].resource, backend.deck
        seen.given[well.parent.name, well.get_identifier()] += ops[0].volume
        seen.count += 1

    monkeypatch.setattr(backends.LiquidHandlerChatterboxBackend, "dispense", dispense)
    return seen


def approved(folder, dosing=None, **lab):
    campaign_in(folder, {**HAMILTON, **(dosing or {})}, lab={**LAB, **lab}).approve()


def step(folder):
    return Campaign.open(folder).step().waiting


def failed(folder):
    return [e.well.name for e in Campaign.open(folder).state().wells(1) if e.failed]


def raising(error):
    async def mishap():
        raise error

    return mishap


def test_the_tracked_volumes_are_the_plans(tmp_path, bench):
    steps = [EVAPORATING[0], {**EVAPORATING[2], "form": "slurry"}]
    approved(tmp_path, {"steps": steps, "new_tip": "stock"})
    assert json.loads(cli("run", tmp_path, "--json"))["completed"] == []
    plan = Campaign.open(tmp_path).plan(1)
    assert bench.given == totals(plan) == FULL

    def volume(slot, well):
        return bench.deck.get_resource(slot).get_item(well).tracker.get_used_volume()

    assert {place: volume(*place) for place in FULL} == FULL
    for recipe in plan.recipes:
        assert sum(volume(*tube.place) for tube in recipe.tubes) == recipe.volume - recipe.used


def test_tracking_stops_a_run_whose_source_is_dry(tmp_path, bench):
    approved(tmp_path)
    book = Logbook(Workspace.open(tmp_path).store)
    plan = book.plan(1)
    solvent = plan.recipes[-1]
    short = replace(solvent, tubes=(replace(solvent.tubes[0], volume=150),))
    book.keep(1, replace(plan, recipes=(*plan.recipes[:-1], short)))
    step(tmp_path)
    assert failed(tmp_path) == ["A3", "A4"] and "Not enough liquid" in cli("history", tmp_path)


@pytest.mark.parametrize("mishap", [raising(OSError("USB gone")), lambda: asyncio.sleep(60)])
def test_an_error_or_a_timeout_fails_the_unfinished_wells(tmp_path, bench, mishap):
    approved(tmp_path, timeout="2s")
    bench.at, bench.mishap = 11, mishap
    step(tmp_path)
    step(tmp_path)
    assert (failed(tmp_path), bench.count) == (["A4"], 11)


@pytest.mark.parametrize(("said", "lost"), [("spoiled", ["A2", "A3", "A4"]), ("dispensed", [])])
def test_after_a_crash_it_stops_and_asks(tmp_path, bench, said, lost):
    approved(tmp_path)
    bench.at, bench.mishap = 9, raising(Crash())
    with pytest.raises(Crash):
        step(tmp_path)
    for _ in range(2):
        assert "after 9 of 12 transfers" in step(tmp_path)
    assert "cannot start again" in cli("answer", tmp_path, "ready", "--plate", 1, fails=True)
    cli("answer", tmp_path, said, "--plate", 1)
    step(tmp_path)
    assert (failed(tmp_path), bench.count) == (lost, 9)


@pytest.mark.parametrize("call", ["setup", "aspirate"])
def test_a_fault_before_the_first_dispense_loses_no_well_and_waits(
    tmp_path, bench, monkeypatch, call
):
    approved(tmp_path)
    with monkeypatch.context() as patch:
        fault = AsyncMock(side_effect=OSError("cover open"))
        patch.setattr(backends.LiquidHandlerChatterboxBackend, call, fault)
        step(tmp_path)
    assert "cover open" in step(tmp_path) and (failed(tmp_path), bench.count) == ([], 0)
    cli("answer", tmp_path, "ready", "--plate", 1)
    assert "is dosed" in step(tmp_path) and bench.given == FULL


@pytest.mark.parametrize("new_tip", ["well", "stock"])
def test_a_stop_with_wells_still_empty_is_gone_on_from(tmp_path, bench, new_tip):
    approved(tmp_path, {"steps": EVAPORATING, "new_tip": new_tip})
    spoilt = Campaign.open(tmp_path).plan(1).transfers[1].well
    bench.at, bench.mishap = 1, raising(OSError("clot"))
    for _ in range(2):
        assert "still empty: 2" in step(tmp_path) and (failed(tmp_path), bench.count) == ([], 1)
    for said in ("Evaporate", "failed: 1"):
        cli("answer", tmp_path, "ready", "--plate", 1)
        assert said in step(tmp_path)
    assert failed(tmp_path) == [spoilt] and bench.count == 11


def test_a_fault_after_the_last_transfer_holds_the_next_plate(tmp_path, bench, monkeypatch):
    campaign = campaign_in(tmp_path, HAMILTON, lab=LAB)
    cli("deck", tmp_path, "--draft", "--plates", 2)
    campaign.approve_deck(2)
    fault = AsyncMock(side_effect=OSError("arm stalled"))
    monkeypatch.setattr(backends.LiquidHandlerChatterboxBackend, "stop", fault)
    assert "is dosed" in step(tmp_path)
    measure(tmp_path, 1)
    step(tmp_path)
    assert "arm stalled" in campaign.question(2) and bench.given == FULL


def test_it_waits_at_each_step_by_hand(tmp_path, bench):
    solid = {"add": "K2CO3", "equivalents": 2, "form": "solid"}
    approved(tmp_path, {"steps": [solid, *EVAPORATING]})
    for asked, count in (("Add K2CO3 by hand", 0), ("Evaporate", 4)):
        for _ in range(2):
            assert asked in step(tmp_path) and bench.count == count
        cli("answer", tmp_path, "ready", "--plate", 1)
    assert "is dosed" in step(tmp_path) and bench.count == 12


def test_a_saved_layout_and_a_declared_deck(tmp_path, bench):
    from platewise_adapters.labs.pylabrobot_driver import handler_for

    campaign = campaign_in(tmp_path, HAMILTON, lab={**LAB, "layout": "layout.json"})
    cli("deck", tmp_path, "--draft", "--plates", 2)
    cli("approve", tmp_path, "--plates", 2)
    assert "could not be set up" in step(tmp_path) and not bench.count
    plan = campaign.plan(1)
    handler = handler_for(plan, 0, "LiquidHandlerChatterboxBackend", {}, None)
    handler.deck.save(tmp_path / "layout.json")
    step(tmp_path)
    measure(tmp_path, 1)
    step(tmp_path)
    assert bench.given == {**FULL, **{("plate2", well): 100 for _, well in FULL}}


@pytest.mark.parametrize(
    ("dosing", "lab", "message"),
    [
        (HAMILTON, {**LAB, "backend": "STARBackend"}, "give a layout"),
        ({"robot": "tecan", "plate": {"capacity": 200}}, LAB, "needs tip racks"),
        ({"robot": "none", "plate": {"capacity": 200}}, LAB, "with a robot"),
    ],
)
def test_mistakes(tmp_path, dosing, lab, message):
    write(tmp_path, dosing, lab=lab)
    assert message in cli("check", tmp_path, fails=True)
