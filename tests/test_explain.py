"""Heat maps, against pictures whose answer is known."""

from dataclasses import replace

import pytest
import timm
import torch
from PIL import Image
from torch import nn

from dlmlkit import explain, losses, training
from dlmlkit.backbone import DEFAULT, Backbone, squared
from dlmlkit.data import drawn
from dlmlkit.errors import CourseError

RED, BLUE = Image.new("RGB", (224, 224), "red"), Image.new("RGB", (224, 224), "blue")
HALVES = BLUE.copy()
HALVES.paste("red", (0, 0, 112, 224))
RESNET = "resnet18.a1_in1k"
NAMES = DEFAULT, RESNET
PET = drawn.draw(drawn.BREEDS["Gold Toy"], 0)[0]


@pytest.fixture(scope="module", params=[pytest.param(n, marks=pytest.mark.slow) for n in NAMES])
def backbone(request):
    return Backbone(request.param)


def with_model(model, size):
    backbone = Backbone(size=size)
    backbone.in_int8 = False
    backbone.model, backbone.device, backbone.dtype = model, torch.device("cpu"), torch.float32
    model.eval().requires_grad_(False).pretrained_cfg = {"mean": [0.0] * 3, "std": [1.0] * 3}
    return backbone


@pytest.fixture
def mean_colour():
    model = nn.Sequential(nn.AvgPool2d(56), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    model.forward_features, model.forward_head = model[0].forward, model[1:].forward
    return with_model(model, 224)


def test_worked_maps_for_a_network_that_sees_mean_colour(mean_colour):
    score = explain.cosine_to(explain.embed(mean_colour, RED, BLUE))
    # The photo's features are (0.5, 0, 0.5), so its cosine to red is √½, shared by 8 places.
    left = torch.tensor([1.0, 1, 0, 0]).expand(4, 4) * 0.5**0.5 / 8
    maps = explain.grad_cam(mean_colour, HALVES, score)
    torch.testing.assert_close(maps, torch.stack([left, left.flip(1)]))

    grey = 128 / 255 / 4
    covered = torch.tensor([0.25 + grey, grey, 0.5 + grey])  # with one red quarter painted over
    red, _, blue = (0.5**0.5 - covered / covered.norm()).tolist()
    expected = torch.tensor([[[red, blue]] * 2, [[blue, red]] * 2])
    torch.testing.assert_close(explain.occlusion(mean_colour, HALVES, score, 2), expected)


def assert_each_side_lights_up_in_turn(backbone, left, right):
    both = Image.new("RGB", (448, 224))
    both.paste(left)
    both.paste(right, (224, 0))
    for wanted, references in enumerate([(left, right), (right, left)]):
        lead = explain.lead(explain.cosine_to(explain.embed(backbone, *references)))
        (heat,) = explain.grad_cam(backbone, both, lead)
        middle = len(heat) // 2
        sides = heat[:, :middle].sum(), heat[:, -middle:].sum()
        assert sides[wanted] > 2 * sides[1 - wanted]


@pytest.mark.slow
def test_the_map_follows_the_reference_colour():
    # Not on the ViT, which fails on flat colour: see docs/explaining.md.
    assert_each_side_lights_up_in_turn(Backbone(RESNET), RED, BLUE)


def test_the_map_follows_the_reference_pet(backbone):
    cat = drawn.draw(drawn.BREEDS["Silver Tabby"], 0)[0]
    assert_each_side_lights_up_in_turn(backbone, PET, cat)


def test_a_zero_gradient_gives_a_flat_map(backbone):
    heat = explain.grad_cam(backbone, PET, lambda vectors: 0 * vectors[:, :1])
    assert heat.count_nonzero() == 0


def test_a_perfect_match_has_a_real_map_and_leaves_the_model_alone(backbone):
    before = explain.embed(backbone, PET)
    with torch.no_grad():
        (heat,) = explain.grad_cam(backbone, PET, explain.cosine_to(before))
    assert heat.shape == ((16, 16) if backbone.name == DEFAULT else (7, 7))
    assert heat.sum() > 0.3
    assert heat.max() > 2 * heat.median()
    after = explain.embed(backbone, PET)
    assert torch.equal(before, after)
    assert not after.requires_grad


def test_the_grid_and_prefix_tokens_come_from_the_model():
    torch.manual_seed(0)
    model = timm.models.VisionTransformer(
        48, 16, num_classes=0, embed_dim=12, depth=1, num_heads=1, reg_tokens=4
    )
    vit, plain = with_model(model, 48), Image.new("RGB", (48, 48))
    marked = plain.copy()
    marked.paste("white", (32, 0, 48, 16))
    (a, gradients), (b, _) = (
        explain.layer_and_gradients(vit, photo, lambda x: x[:, :1]) for photo in (plain, marked)
    )
    assert (a != b).any(dim=0).nonzero().tolist() == [[0, 2]]
    assert gradients.abs().sum(dim=1).min() > 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("convnext_atto", {"depths": (1, 1, 1, 1)}),
        ("mobilenetv3_small_050", {}),
        ("swin_tiny_patch4_window7_224", {"depths": (1, 1, 1, 1), "embed_dim": 12, "img_size": 64}),
    ],
)
def test_other_kinds_of_network_share_a_perfect_match_among_their_places(name, options):
    torch.manual_seed(0)
    model = timm.create_model(name, num_classes=0, **options)
    other = with_model(model, 64)
    for _ in range(30 if "mobile" in name else 0):  # so that batch norm knows the scales
        model.train()(torch.rand(2, 3, 64, 64))
    model.eval()
    score = explain.cosine_to(before := explain.embed(other, PET))
    activations, (gradient,) = explain.layer_and_gradients(other, PET, score)
    assert activations.shape == gradient.shape == (model.num_features, 2, 2)
    # Hard swish is not proportional to its input, so MobileNet's shares add up only roughly.
    assert (activations * gradient).sum() == pytest.approx(1, abs=0.9 if "mobile" in name else 0.01)
    assert explain.grad_cam(other, PET, score).min() > 0
    assert torch.equal(before, explain.embed(other, PET))


def test_a_runs_embed_serves_as_the_head(mean_colour):
    with training.seeded(0):
        run = training.Run(nn.Sequential(nn.Linear(3, 4), nn.Dropout()), losses.Softmax(2, 4), 1)
    references = run.embed(explain.embed(mean_colour, RED, BLUE))
    run.model.train()
    maps = explain.grad_cam(mean_colour, HALVES, explain.cosine_to(references, run.embed))
    expected = explain.grad_cam(
        mean_colour, HALVES, explain.cosine_to(references, run.model.eval())
    )
    assert maps.sum() > 0 and torch.equal(maps, expected)


@pytest.mark.parametrize(
    ("breed", "change"), [("Bibbed Hound", {"bib": 0}), ("Gold Toy", {"ear_droop": 1})]
)
def test_both_methods_find_the_one_trait_that_differs(backbone, breed, change):
    twins = drawn.BREEDS[breed], replace(drawn.BREEDS[breed], **change)
    albums = [[drawn.draw(twin, seed)[0] for seed in range(50, 54)] for twin in twins]
    references = torch.stack([explain.embed(backbone, *album).mean(dim=0) for album in albums])
    lead = explain.lead(explain.cosine_to(references))
    pet, twin = (drawn.draw(twin, 7)[0] for twin in twins)
    mask = explain.difference(pet, twin)
    assert explain.focus(explain.grad_cam(backbone, pet, lead)[0], mask) > 3
    assert explain.focus(explain.occlusion(backbone, pet, lead)[0], mask) > 1.1


@pytest.mark.parametrize("grid", [2, 5, 7])
def test_every_pixel_is_covered_exactly_once(grid):
    copies = explain.cover_squares(torch.zeros_like(squared(PET, 23)), grid, 1)
    assert (copies.sum(dim=0) == 1).all()


def test_focus_on_worked_values():
    corner = torch.tensor([[True, False], [False, False]])
    assert explain.focus(torch.ones(2, 2), corner) == 1
    assert explain.focus(torch.tensor([[3.0, 1], [-5, 0]]), corner) == 3
    assert explain.focus(torch.zeros(2, 2), corner) == 0


def test_bad_input_gets_a_clear_error(mean_colour):
    with pytest.raises(CourseError, match="from 2 to 224"):
        explain.occlusion(mean_colour, PET, lambda x: x, grid=0)
    with pytest.raises(CourseError, match="no photos"):
        explain.embed(mean_colour)
    with pytest.raises(CourseError, match="no gradient"):
        explain.grad_cam(mean_colour, PET, torch.Tensor.detach)
    mean_colour.model.forward_features = nn.Flatten().forward
    with pytest.raises(CourseError, match="no grid of places"):
        explain.grad_cam(mean_colour, PET, lambda x: x)
    with pytest.raises(CourseError, match="mask is empty"):
        explain.focus(torch.ones(2, 2), explain.difference(PET, PET))
