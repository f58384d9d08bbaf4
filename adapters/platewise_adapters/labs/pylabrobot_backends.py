"""What each of PyLabRobot's back ends needs, and what it would ignore."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pylabrobot.liquid_handling import LiquidHandler, backends
from pylabrobot.liquid_handling.liquid_classes.hamilton import star, vantage
from pylabrobot.resources.liquid import Liquid as Fluid

from platewise_agent.core.errors import nearest
from platewise_agent.dosing.liquid_classes import Liquid, classless, same_fluid

_FLUIDS = ("WATER", "DMSO", "ETHANOL", "METHANOL", "ACETONITRILE", "CHLOROFORM", "OCTANOL")


class Handling(NamedTuple):
    """A back end's own arguments for a transfer, and whether it dispenses from `above`."""

    arguments: dict[str, Any]
    above: bool


def backend_class(name: str) -> type:
    known = [name for name in dir(backends) if name.endswith(("Backend", "Simulator"))]
    if name not in known:
        raise ValueError(f"lab.backend: PyLabRobot has no {name!r}; {nearest(name, known)}")
    return getattr(backends, name)


def faults_of(
    backend: type, options: dict[str, Any], liquids: Iterable[Liquid], share_tips: bool
) -> Iterator[str]:
    """What an EVO or an OT-2 would drop. A Hamilton's faults are raised by `handling`."""
    if issubclass(backend, backends.OpentronsOT2Backend):
        yield from classless(liquids, "PyLabRobot's OT-2")
    if not issubclass(backend, backends.EVOBackend):
        return
    remedy = "or write Tecan worklists"
    for one in (liquids := list(liquids)):
        if not same_fluid("water", like := one.liquid_class or one.fluid):
            yield (
                f"dosing: PyLabRobot's EVO doses all as water, and cannot correct for {like}; if"
                f' weighing shows that this is right, name "water" {one.remedy}, {remedy}'
            )
    if not options.get("diti_count"):
        yield "lab.backend_options: give diti_count, the EVO's channels for disposable tips"
    if share_tips:
        yield f'dosing.new_tip: PyLabRobot\'s EVO cannot dispense from above; use "well", {remedy}'
    for one in (one for one in liquids if one.slurry):
        yield f"dosing.steps: PyLabRobot's EVO cannot stir {one.step}; dissolve it, {remedy}"


def cautions_of(backend: type) -> list[str]:
    used = "PyLabRobot's EVO puts used tips back in their rack; replace the rack afterwards"
    return [used] * issubclass(backend, backends.EVOBackend)


async def shed_tips(handler: LiquidHandler) -> None:
    """An EVO's back end can move to plates and tip racks only, and so to no trash."""
    if isinstance(handler.backend, backends.EVOBackend):
        await handler.return_tips()
    else:
        await handler.discard_tips()


def channel_for(handler: LiquidHandler, tip: Any) -> int:
    """An OT-2 has a channel for each pipette, and only an EVO's last channels take tips."""
    backend, count = handler.backend, handler.backend.num_channels
    for channel in range(max(0, count - getattr(backend, "diti_count", count)), count):
        if backend.can_pick_up_tip(channel, tip):
            return channel
    raise ValueError(f"no channel or pipette takes its {tip.maximal_volume:g} µL tips")


def handling(backend: type, liquid: Liquid, tip: Any, share_tips: bool) -> Handling:
    """A Hamilton corrects as for water unless it is given a class, which also sets its mode."""
    if issubclass(backend, backends.STARBackend):
        module, lookup, argument = star, star.get_star_liquid_class, "hamilton_liquid_classes"
    elif issubclass(backend, backends.VantageBackend):
        module, lookup, argument = vantage, vantage.get_vantage_liquid_class, "hlcs"
    else:
        return Handling({}, share_tips)
    # As (jet, blow out). A shared tip must stay out of the well, and so must jet.
    modes = [(False, False), (False, True)] * (not share_tips) + [(True, True), (True, False)]
    fitting = [
        (fluid, mode, found)
        for fluid in Fluid
        for mode in modes
        if (found := lookup(tip.nominal_volume, False, True, tip.has_filter, fluid, *mode))
    ]
    named = getattr(module, liquid.liquid_class, None)
    like = liquid.liquid_class or liquid.fluid
    for fluid, (jet, blow_out), found in fitting:
        if found is named or (fluid.name in _FLUIDS and same_fluid(fluid.name, like)):
            return Handling({argument: [found], "jet": [jet], "blow_out": [blow_out]}, jet)
    choices = [fluid.name.lower() for fluid, _, _ in fitting if fluid.name in _FLUIDS]
    if liquid.liquid_class:
        choices += [name for name, x in vars(module).items() if any(x is f[2] for f in fitting)]
    how = " that dispenses from above" * share_tips
    raise ValueError(
        f"dosing: PyLabRobot has no liquid class {like!r}{how} for these tips; name the nearest"
        f" {liquid.remedy} ({nearest(liquid.liquid_class, dict.fromkeys(choices))})"
    )
