"""Starting a campaign from a form, and editing one."""

import random
import tomllib
from itertools import product

import pytest

from platewise import Campaign
from platewise.web.dashboard.setup.layout import GROUPS
from platewise.web.dashboard.setup.sources import start_copy
from platewise_campaigns.examples import example_names, example_text
from tests.bench import edit, run_plate, start
from tests.platewise.web.dashboard.forms import HOME, press, said, save, soup, upload, values

NEW = {
    "name": "amination",
    "reaction/0/substrates": "halide = Brc1cccnc1\r\namine\tC1COCCN1",
    "reaction/0/product": "c1cncc(N2CCOCC2)c1",
    "factors/0/name": "ligand",
    "factors/0/levels": "XPhos\r\nRuPhos\r\nmine\tCP(c1ccccc1)c1ccccc1",
    "factors/1/name": "base",
    "factors/1/levels": "name\tsmiles\tlot\r\nDBU\t\t=1+1\r\nK3PO4\t\t7",
    "factors/2/name": "temperature",
    "factors/2/levels.key": "values",
    "factors/2/levels": "60, 80; 100",
    "factors/2/unit": "°C",
    "forbid/0/*": "ligand: mine; temperature: above 90",
    "plate/0/size": "4",
}


def text_of(campaign):
    return (campaign.folder / "campaign.toml").read_text("utf-8")


def beside(reply, field):
    """The faults shown with a field."""
    holder = soup(reply, 422).find(attrs={"name": field}).find_parent(class_="field").parent
    return " ".join(fault.text for fault in holder.select(".fault"))


def change(client, typed, button="Save the setup"):
    return press(client, client.get(f"{HOME}/setup"), button, typed)


def test_a_form_is_checked_and_becomes_a_campaign(client, tmp_path):
    checked = press(client, client.get("/new/form"), "Check", NEW)
    assert "16 conditions can be run, on plates of 4" in said(checked)
    assert len(soup(checked).select(".card img")) == 8
    assert not (tmp_path / "amination").exists()
    assert "amination is started" in said(press(client, checked, "Start the campaign"))
    spec = Campaign.open(tmp_path / "amination").spec
    assert spec.factors["ligand"].names == ("XPhos", "RuPhos", "mine")
    assert spec.factors["base"].substances["DBU"].columns == {"lot": "=1+1"}
    assert spec.factors["temperature"].values == (60, 80, 100)
    assert list(spec.reaction.substrates) == ["halide", "amine"]
    assert "amination" in said(client.get("/"))
    assert "is taken" in said(press(client, checked, "Start the campaign"), 422)


@pytest.mark.parametrize(
    ("field", "typed", "fault"),
    [
        ("factors/0/levels", "XPhoss", "did you mean 'XPhos'"),
        ("factors/2/levels", "60,80", "put a space between"),
        ("reaction/0/product", "C1CC", "SMILES"),
        ("plate/0/size", "many", "many"),
        ("plate/0/size", "2.5", "whole number"),
        ("factors/1/name", "ligand", "a name of its own"),
        ("name", "../elsewhere", "give a name"),
    ],
)
def test_a_problem_is_shown_beside_its_field_and_nothing_is_lost(
    client, tmp_path, field, typed, fault
):
    before = set(tmp_path.rglob("*"))
    refused = press(client, client.get("/new/form"), "Start the campaign", NEW | {field: typed})
    assert fault in beside(refused, field)
    kept = values(soup(refused, 422).select_one("form.setup"))
    assert all(kept[name] == x.replace("\r", "") for name, x in (NEW | {field: typed}).items())
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("example", example_names())
def test_an_example_that_is_left_alone_is_kept_to_the_letter(client, tmp_path, example):
    form = client.get("/new/form", params={"example": example})
    said(press(client, form, "Start the campaign", name="new"))
    assert (tmp_path / "new" / "campaign.toml").read_text("utf-8") == example_text(example)


def test_an_edit_keeps_comments_and_the_keys_that_the_form_lacks(client, tmp_path):
    form = client.get("/new/form", params={"example": "opentrons"})
    typed = {"name": "new", "factors/2/name": "medium", "dosing.steps/5/name": "1"}
    typed |= {"factors/1/levels": "K3PO4\nCsF\nKOAc", "dosing.steps/6/remove": "yes"}
    said(press(client, form, "Start the campaign", typed))
    campaign = Campaign.open(tmp_path / "new")
    comments = [
        line[line.index("#") :] for line in example_text("opentrons").split("\n") if "#" in line
    ]
    assert all(comment in text_of(campaign) for comment in comments)
    spec = campaign.spec
    assert list(spec.factors)[1:4] == ["base", "medium", "loading"]
    assert (spec.dosing.solvent, spec.dosing.robot) == ("medium", "flex")
    assert [step.add for step in spec.dosing.steps][:3] == ["base", "Pd(OAc)2", "ligand"]
    assert "dppf" in spec.dosing.steps[2].levels and len(spec.dosing.steps) == 6


def test_no_field_sets_a_path_a_database_a_webhook_or_an_address(client, tmp_path):
    (outside := tmp_path / "outside.csv").write_text("name,smiles,well\nsecret,CCO,A1\n")
    form = client.get("/new/form")
    sent = values(soup(form).select_one("form.setup")) | NEW | {"save": "true"}
    extra = ["/0/database", "lab/0/url", "schedule/0/webhook_variable", "factors/0/descriptors"]
    said(client.post("/new/form", data=sent | dict.fromkeys(extra, str(outside))))
    assert "outside" not in (tmp_path / "amination" / "campaign.toml").read_text("utf-8")
    for group in GROUPS:
        for field in group.fields:
            for key in (*field.keys, "descriptors"):
                name = f"{group.path}/0/{field.name}"
                typed = {"name": "x", name: str(outside), f"{name}.key": key}
                if field.lines or len(field.keys) > 1:
                    assert "secret" not in client.post("/new/form", data=sent | typed).text


@pytest.mark.parametrize(
    "kit",
    [
        "kit = ['kits\\a.csv', { file = 'kits/b.csv', copies = 2 }]",
        "kit = { file = 'kits/b.csv', copies = 2 }",
        "[[plate.kit]]\nfile = 'kits/b.csv'\ncopies = 2",
    ],
)
def test_a_copy_takes_its_kits_however_they_are_named(tmp_path, kit):
    (kits := tmp_path / "first" / "kits").mkdir(parents=True)
    for name in ("a.csv", "b.csv"):
        (kits / name).write_text("well,ligand\nA1,L1\nA2,L2\n", "utf-8")
    rest = '[factors.ligand]\nlabels = ["L1", "L2"]\n[targets.yield]\n'
    first = start(kits.parent, f"[plate]\n{kit}\n{rest}")
    (tmp_path / "second").mkdir()
    start_copy(tmp_path / "second", kits.parent)
    assert Campaign.open(tmp_path / "second").spec.plate.kit == first.spec.plate.kit


def test_a_copy_takes_its_lists_and_leaves_its_results_and_its_links(client, campaign, tmp_path):
    (tmp_path / "bases.csv").write_text("name\nDBU\nK3PO4\n")
    edit(
        campaign.folder, 'labels = ["DBU", "K3PO4", "None", "0012"]', 'substances = "../bases.csv"'
    )
    outbox = f'outbox = "{tmp_path.as_posix()}/out"\n'
    outbox += '[schedule]\nwebhook_variable = "PLATEWISE_WEBHOOK_URL_2"'
    run_plate(campaign)
    edit(campaign.folder, "[plate]", f"[lab]\napproval = true\n{outbox}\n[plate]")
    form = press(client, client.get("/new"), "Copy it")
    said(press(client, form, "Start the campaign", name="second"))
    copy = Campaign.open(tmp_path / "second")
    raw = tomllib.loads(text_of(copy))
    assert (raw["lab"], raw["schedule"]) == ({"approval": True}, {})
    assert raw["factors"]["base"]["substances"] == "bases.csv"
    assert copy.spec.factors == campaign.spec.factors and not copy.plates()


def test_renames_are_declared_and_followed(client, campaign):
    edit(campaign.folder, "[targets", '[[forbid]]\nligand = "PMe3"\nbase = ["DBU"]\n[targets')
    run_plate(campaign, [10, 20, 30, 40])
    levels = "trimethyl = P(C)(C)C\nPEt3 = CCP(CC)CC"
    typed = {"factors/0/name": "phosphine", "factors/0/levels": levels, "targets/0/name": "Yield 2"}
    checked = change(client, typed | {"note": "tidier"}, "Check")
    assert "4 earlier results will be learnt from" in said(checked)
    assert "The wells of PMe3 count for trimethyl" in said(checked)
    said(press(client, checked, "Save the setup"))
    assert campaign.results()["Yield 2"].tolist() == [10, 20, 30, 40]
    assert campaign.spec.forbid[0]["phosphine"].levels == ("trimethyl",)
    last = campaign.log()[-1]
    assert (last.person, last.detail) == ("administrator", "factors, targets; tidier")


def test_a_new_or_removed_factor_asks_about_the_wells_so_far(client, campaign):
    run_plate(campaign, [10, 20, 30, 40])
    typed = {
        "factors/3/name": "time",
        "factors/3/levels.key": "values",
        "factors/3/levels": "2, 16",
    }
    asked = change(client, typed | {"factors/1/remove": "yes"})
    assert "give its level in the wells so far" in said(asked, 422)
    assert "choose “remove: it made no difference”" in said(asked, 422)
    answers = {"factors/3/earlier": "16", "factors/1/remove": "dropped"}
    said(press(client, asked, "Save the setup", answers))
    assert campaign.results()["time"].tolist() == [16] * 4


@pytest.mark.parametrize(("earlier", "learnt"), [("pooled", 4), ("set aside", 0)])
def test_another_substrate_asks_what_becomes_of_earlier_results(client, campaign, earlier, learnt):
    said(change(client, {"reaction/0/substrates": "halide = Brc1ccccc1"}))
    run_plate(campaign, [10, 20, 30, 40])
    before = text_of(campaign)
    asked = change(client, {"reaction/0/substrates": "halide = Clc1ccccc1"})
    assert "keep the 4 earlier results on record" in said(asked, 422)
    further = {"reaction/0/substrates": "halide = Ic1ccccc1", "earlier": earlier}
    assert "Say what becomes" in said(press(client, asked, "Save the setup", further), 422)
    assert text_of(campaign) == before
    said(press(client, asked, "Save the setup", earlier=earlier))
    assert len(campaign.state().trusted) == learnt


def test_a_plate_that_was_not_started_can_be_given_up_with_the_edit(client, campaign):
    campaign.propose()
    typed = {
        "factors/3/name": "gas",
        "factors/3/levels.key": "labels",
        "factors/3/levels": "N2\nair",
    }
    said(press(client, change(client, typed), "Save the setup", {"redo.1": "true"}))
    assert campaign.plate(1).state == "cancelled" and "gas" in campaign.propose().wells[0].condition


def test_a_stale_form_undoes_nobodys_edit(client, campaign):
    form = client.get(f"{HOME}/setup")
    edit(campaign.folder, "size = 4", "size = 5")
    refused = press(client, form, "Save the setup", {"/0/plates": "3"})
    assert "Someone changed the setup" in said(press(client, refused, "Save the setup"), 422)
    assert (campaign.spec.plate.size, campaign.spec.plates) == (5, None)


def test_a_shortlist_fills_the_form_and_an_opinion_is_kept(client, tmp_path):
    reaction = {name: text for name, text in NEW.items() if name.startswith(("name", "reaction"))}
    page = press(client, client.get("/new/form"), "Suggest", reaction)
    assert "From public screens of Pd C-N couplings" in said(page)
    first = values(soup(page).select_one("form.setup"))["factors/0/levels"].split()[0]
    said(press(client, page, "Start the campaign", {"factors/0/avoid": first}))
    factors = Campaign.open(tmp_path / "amination").spec.factors
    assert list(factors) == ["ligand", "base", "solvent"]
    assert factors["ligand"].avoid.levels == (first,)


def test_a_pasted_kit_becomes_a_file_of_the_campaign(client, campaign):
    (campaign.folder / "kit.csv").write_text("someone else's")
    kit = "well\tligand\r\nA1\tPMe3\r\nA2\tPEt3\r\nB1\tPEt3\r\nB2\tPMe3"
    assert "PBu3" in said(change(client, {"plate/0/kit": kit.replace("PMe3", "PBu3")}), 422)
    said(change(client, {"plate/0/kit": kit}))
    assert {w.name: w.condition["ligand"] for w in campaign.propose().wells}["B1"] == "PEt3"
    assert (campaign.folder / "kit.csv").read_text() == "someone else's"
    assert 'kit = "kit-2.csv"' in text_of(campaign)


def test_a_spreadsheet_starts_a_campaign_once_its_roles_are_confirmed(client, tmp_path):
    rows = [
        f"{n},{ligand},{heat},{'AB'[n % 3 % 2]},0.{n + 1}"
        for n, (ligand, heat) in enumerate(product(("XPhos", "SPhos", "dppf"), (60, 80, 100)))
    ]
    table = "\n".join(["run,ligand,temperature,stirrer,yield", *rows]).encode()
    page = client.post("/new/table", files={"file": ("old.csv", table)})
    assert "ligand a factor" in said(page) and "run left out" in said(page)
    form = press(client, page, "Go on to the form", {"role.stirrer": "ignore"})
    while radios := soup(form).select("[type=radio][value$=fraction]"):
        form = press(client, form, "Go on to the form", {radios[0]["name"]: radios[0]["value"]})
    levels = {"factors/0/levels": "XPhos\nSPhos\ndppf\nRuPhos", "name": "old"}
    said(press(client, form, "Start the campaign", levels))
    campaign = Campaign.open(tmp_path / "old")
    assert list(campaign.spec.factors) == ["ligand", "temperature"]
    assert campaign.results()["yield"].tolist() == list(range(10, 100, 10))
    assert "RuPhos" in campaign.spec.factors["ligand"].levels


LAYOUTS = {
    "dotted": 'plate.size = 4\nfactors.a.labels = ["x", "y"]\nfactors.b.values = [1, 2]\n'
    'targets.yield = {}\nforbid = [{ a = "x", b = 1 }]\n',
    "inline": 'factors = { a = { labels = ["x", "y"] }, b = { values = [1, 2] } }\n'
    'targets = { yield = {} }\nforbid = [{ a = "x", b = 1 }]\n[plate]\nsize = 4\n',
    "scattered": '\ufeff[factors.a]\r\nlabels = [\r\n  "x",  # mine\r\n  "y",\r\n]\r\n[plate]\r\n'
    'size = 4\r\n[[forbid]]\r\na = "x"\r\nb = 1\r\n[targets.yield]\r\n'
    "[factors.b]\r\nvalues = [1, 2]\r\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_is_edited_however_it_is_laid_out(client, campaign, layout):
    (campaign.folder / "campaign.toml").write_bytes(LAYOUTS[layout].encode())
    typed = {"factors/0/name": "c", "factors/0/levels": "x\ny\nz", "plate/0/size": "5"}
    typed |= {"factors/2/name": "d", "factors/2/levels.key": "range", "factors/2/levels": "1-3"}
    said(change(client, typed | {"/0/plates": "2", "forbid/1/*": "c: z; d: above 2"}))
    spec = campaign.spec
    assert (list(spec.factors), spec.plate.size, spec.plates) == (["c", "b", "d"], 5, 2)
    assert (spec.factors["c"].labels, spec.factors["d"].range) == (("x", "y", "z"), (1, 3))
    assert [set(rule) for rule in spec.forbid] == [{"c", "b"}, {"c", "d"}]
    assert ("# mine" in text_of(campaign)) == ("# mine" in LAYOUTS[layout])


def test_whatever_is_typed_gets_an_answer_beside_the_form(client, campaign):
    run_plate(campaign)
    odd = ["", " ", "\0", "1e999", "nan", "-1", '"""', "\\", "a.b", "\t", "name", "name\tname\nx"]
    odd += ["= =", ": ;", "ligand", "<b>", "9" * 30, "a = \n = b", "well\nA1", "ligand: above x"]
    sent, rng = values(soup(client.get(f"{HOME}/setup")).select_one("form.setup")), random.Random(0)
    names = [name for name in sent if name.split("/")[1:2] in (["0"], ["1"])]
    for _ in range(40):
        typed = {name: rng.choice(odd) for name in rng.sample(names, 3)}
        assert client.post(f"{HOME}/setup", data=sent | typed).status_code in (200, 422), typed


def test_a_pasted_map_leads_from_vials_to_wells(client, campaign):
    campaign.propose()
    said(change(client, {"results/0/map": "vial\twell\n1\tA4\n2\tA3\n3\tA2\n4\tA1"}))
    save(client, upload(client, b"vial,yield\n1,10\n2,20\n3,30\n4,40\n", plate=1))
    assert campaign.results()["yield"].tolist() == [40, 30, 20, 10]
