import numpy as np
import pytest
import torch
from rdkit import Chem

from platewise_agent.models.networks.centres import Centre, find_centre
from platewise_agent.models.networks.reactions import ReactionGraph, Reactions
from platewise_agent.models.networks.recipes import Gnn, Rrim
from platewise_agent.models.networks.saving import frozen
from platewise_agent.models.networks.training import seeded
from platewise_agent.models.reactions import parse_reaction

MAPPED = "[CH3:1][NH2:2].Br[c:3]1[cH:4][cH:5][cH:6][cH:7][n:8]1>O>[CH3:1][NH:2][c:3]1[cH:4][cH:5][cH:6][cH:7][n:8]1"  # noqa: E501


def centre_of(text, **options):
    reaction = parse_reaction(text)
    return find_centre(reaction.reactants, reaction.product, text, **options)


def elements(centre):
    return sorted(
        Chem.MolFromSmiles(smiles).GetAtomWithIdx(index).GetSmarts()
        for smiles, atoms in centre.atoms.items()
        for index in atoms
    )


def test_maps_and_templates_find_the_same_centre():
    mapped, plain = centre_of(MAPPED), centre_of("CN.Brc1ccccn1>O>CNc1ccccn1")
    assert (mapped.source, plain.source) == ("atom maps", "template")
    assert mapped.atoms == plain.atoms == {"CN": [1], "Brc1ccccn1": [1]}


@pytest.mark.parametrize(
    ("reaction", "atoms"),
    [
        ("Brc1ccncc1.OB(O)c1ccccc1.CO>>c1ccc(-c2ccncc2)cc1", ["c", "c"]),
        ("CC(=O)O.NCc1ccccc1.CCN(CC)CC>>CC(=O)NCc1ccccc1", ["C", "N"]),
        ("Ic1ccccc1.C#CCO>>OCC#Cc1ccccc1", ["C", "c"]),
        ("CS(=O)(=O)Cl.OCC>>CCOS(C)(=O)=O", ["O", "S"]),
        ("O=Cc1ccccc1.CNC>>CN(C)Cc1ccccc1.Cl", ["C", "N"]),
        ("CC(C)(C)OC(=O)NCc1ccccc1>>NCc1ccccc1", ["N"]),
        ("C=CC=C.C=C>>C1=CCCCC1", []),
    ],
)
def test_templates_know_the_common_couplings(reaction, atoms):
    assert elements(centre_of(reaction)) == atoms


def test_the_product_decides_between_two_sites():
    (index,) = centre_of("Clc1ccc(Br)cc1.CN>>CNc1ccc(Cl)cc1").atoms["Clc1ccc(Br)cc1"]
    assert index == 4


def test_the_mapper_finds_what_no_template_does():
    pytest.importorskip("rxnmapper", reason="needs the extra `mapper`")
    centre = centre_of("c1ccccc1C1CO1.CCN>>CCNCC(O)c1ccccc1", mapper=True)
    assert centre.source == "mapper" and elements(centre) == ["C", "N", "O"]


def outputs(recipe, listed, share=True):
    with seeded(0):
        network = recipe.network(0, None)
    frozen(network)
    reactions = Reactions.of(listed, np.zeros((len(listed), 0)))
    return torch.stack(network(reactions.batch(np.arange(len(listed)), network.like, share)))


@pytest.mark.parametrize("recipe", [Gnn(), Rrim()])
def test_a_network_depends_on_the_graphs_alone(recipe):
    """Below canonical SMILES: neither the atoms' order nor sharing an encoding matters."""
    one = ReactionGraph(
        Centre({"Brc1ccccn1": [1]}, "template"), ("C[C@H](N)O", "[Na+].[OH-]"), "CC=O"
    )
    same = ReactionGraph(
        Centre({"c1cccc(Br)n1": [4]}, "template"), ("[OH-].[Na+]", "O[C@@H](N)C"), "O=CC"
    )
    mirrored = ReactionGraph(one.centre, ("C[C@@H](N)O", "[Na+].[OH-]"), "CC=O")
    found = outputs(recipe, [one, same, mirrored])
    assert torch.allclose(found[..., 0], found[..., 1], rtol=0, atol=1e-12)
    assert not torch.allclose(found[..., 0], found[..., 2], rtol=0, atol=1e-9)
    assert torch.allclose(found, outputs(recipe, [one, same, mirrored], share=False), atol=1e-12)


@pytest.mark.parametrize("interaction", [True, False])
def test_only_the_interaction_reads_the_centre(interaction):
    listed = [ReactionGraph(Centre({"CCN": [atom]}, "template"), ("O",), "") for atom in (0, 2)]
    found = outputs(Rrim(interaction=interaction), listed)
    assert torch.allclose(found[..., 0], found[..., 1], rtol=0, atol=1e-9) != interaction
