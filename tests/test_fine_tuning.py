from functools import partial

import pytest
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import save_file
from torchvision.transforms.functional import normalize

from dlmlkit import features, fine_tuning, heads, losses, metrics, training
from dlmlkit.backbone import Backbone
from dlmlkit.data import Examples, Photos
from dlmlkit.errors import CourseError
from dlmlkit.fine_tuning import LowerLayers, TunedBackbone, UpperLayers, layers

VIT, RESNET, POOLED = "test_vit.r160_in1k", "test_resnet.r160_in1k", "test_vit2.r160_in1k"
SIZE = 48


@pytest.fixture(autouse=True)
def tiny_weights(tmp_path, monkeypatch, cache):
    """Give timm's tiny test networks random weights, and keep to float32."""

    def weights(backbone):
        if not (path := tmp_path / f"{backbone.name}.safetensors").exists():
            with training.seeded(0):
                state = timm.create_model(backbone.name).state_dict()
                for key, value in state.items():
                    if key.endswith(("gamma", "qkv.bias")):  # which start too small to matter
                        value += 0.3 * torch.randn_like(value)
                    elif value.ndim == 2:
                        value *= 5
            save_file(state, path)
        return path

    monkeypatch.setattr(Backbone, "weights", property(weights))
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)


@pytest.fixture
def photos(tmp_path):
    """Six classes, each a pattern under more noise than pattern."""
    generator, classes = torch.Generator().manual_seed(0), {}
    for label in range(6):
        pattern = torch.rand(6, 6, 3, generator=generator)
        classes[str(label)] = [tmp_path / f"{label}_{n}.png" for n in range(6)]
        for path in classes[str(label)]:
            pixels = 100 * pattern + 155 * torch.rand(6, 6, 3, generator=generator)
            Image.fromarray(pixels.byte().numpy()).save(path)
    return Photos.of(classes)


def test_the_class_token_alone_has_the_whole_blocks_value_and_gradients():
    block = Backbone(VIT, SIZE).new_network().blocks[-1].double()
    with training.seeded(0):
        for weights in block.norm1.parameters():  # which start by changing nothing
            torch.nn.init.normal_(weights)
        tokens = torch.randn(3, 10, 64, dtype=torch.float64, requires_grad=True)
    results = layers.class_token_after(layers._folded(block), tokens), block(tokens)[:, 0]
    torch.testing.assert_close(*results)
    inputs = tokens, *block.parameters()
    torch.testing.assert_close(*(torch.autograd.grad(r.sin().sum(), inputs) for r in results))


@pytest.mark.parametrize("blocks", [1, 2, 5])
def test_the_two_halves_make_the_backbone(photos, blocks):
    backbone = Backbone(VIT, SIZE)
    tokens = fine_tuning.tokens_on_disk(photos, LowerLayers(backbone, blocks))
    assert (tokens.shape, tokens.dtype) == ((36, 10, 64), torch.float16)
    found = fine_tuning.embed_tokens(UpperLayers(backbone, blocks), tokens)
    torch.testing.assert_close(found, features.extract(photos, backbone).x, atol=0.01, rtol=0)


@pytest.mark.slow
def test_tuning_changes_only_the_top_and_beats_the_head_that_it_starts_from(photos, cache):
    backbone, options = Backbone(VIT, SIZE), {"blocks": 2, "epochs": 30, "lr": 1e-3}
    tuned = fine_tuning.tune_upper_layers(photos, backbone, **options)
    assert [path for path in cache.rglob("*") if path.is_file()] == []

    original = backbone.new_network().state_dict()
    top = {key for key in original if key.startswith(("blocks.4.", "blocks.5.", "norm."))}
    assert set(tuned.layers) == top
    assert not any(torch.equal(tuned.layers[key], original[key]) for key in top)

    frozen = features.extract(photos, backbone)
    before = heads.fit_for_individuals(frozen).embed(frozen.x)
    x, y = features.extract(photos, TunedBackbone(VIT, SIZE, tuned.layers))
    scores = [metrics.retrieval(e, y).map_at_r for e in (before, F.linear(x, *tuned.head))]
    assert scores[1] > scores[0] + 0.1


def test_the_seed_decides_the_result(photos):
    tune = partial(fine_tuning.tune_upper_layers, photos, Backbone(VIT, SIZE), blocks=1, epochs=1)
    first, again, other = (tune(seed=seed, batch_size=12) for seed in (0, 0, 1))
    torch.testing.assert_close(first, again, atol=0, rtol=0)
    assert not torch.equal(first.layers["norm.weight"], other.layers["norm.weight"])


def test_a_tuned_backbone_gives_what_was_trained_and_the_start_is_left_alone(photos):
    backbone = Backbone(VIT, SIZE)
    upper, tokens = (
        UpperLayers(backbone, 2),
        fine_tuning.tokens_on_disk(photos, LowerLayers(backbone, 2)),
    )
    frozen = Examples(fine_tuning.embed_tokens(upper, tokens), photos.labels)
    start = heads.fit_head(losses.ArcFace, frozen, epochs=1)
    before = start.logits(frozen.x)
    run = fine_tuning.tune_on_tokens(upper, start, Examples(tokens, frozen.y), epochs=2, lr=0.01)
    assert torch.equal(start.logits(fine_tuning.embed_tokens(upper, tokens)), before)

    trained = fine_tuning.embed_tokens(run.model[0], tokens)
    found = features.extract(photos, TunedBackbone(VIT, SIZE, run.model[0].tensors())).x
    torch.testing.assert_close(found, trained, atol=0.01, rtol=0)
    assert (found - frozen.x).abs().max() > 0.1


def test_only_the_same_tensors_share_an_identity():
    ones = {"norm.weight": torch.ones(64), "norm.bias": torch.ones(64)}
    tuned = TunedBackbone(VIT, SIZE, ones)
    assert tuned.identity == TunedBackbone(VIT, SIZE, dict(reversed(ones.items()))).identity
    others = [TunedBackbone(VIT, 32, ones), Backbone(VIT, SIZE)]
    others += [LowerLayers(tuned, 1), LowerLayers(tuned, 2), LowerLayers(others[1], 1)]
    ones["norm.bias"][0] = 1.001
    others += [TunedBackbone(VIT, SIZE, ones)]
    assert len({backbone.identity for backbone in (tuned, *others)}) == 7


@pytest.mark.parametrize("key", ["norm.weight", "blocks.11.norm1.weight"])
def test_another_networks_layers_are_refused(key):
    with pytest.raises(CourseError, match="not tuned from"):
        TunedBackbone(VIT, SIZE, {key: torch.ones(384)}).new_network()


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        (RESNET, {}, "plain vision transformer"),
        (POOLED, {}, "plain vision transformer"),
        (VIT, {"blocks": 0}, "1 to 5 blocks"),
        (VIT, {"blocks": 6}, "1 to 5 blocks"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_a_photo_is_read(photos, name, options, words):
    photos.paths[0].unlink()
    with pytest.raises(CourseError, match=words):
        fine_tuning.tune_upper_layers(photos, Backbone(name, SIZE), **options)


def test_one_class_and_a_second_tuning_are_refused(photos):
    with pytest.raises(CourseError, match="two classes"):
        fine_tuning.tune_upper_layers(photos.only(["0"]), Backbone(VIT, SIZE))
    with pytest.raises(CourseError, match="already tuned"):
        fine_tuning.tune_upper_layers(photos, TunedBackbone(VIT, SIZE, {}))


def test_the_trainable_backbone_matches_timm_and_keeps_exact_weights():
    torch.manual_seed(0)
    network = Backbone(RESNET).new_network().eval()
    backbone = fine_tuning.TrainableBackbone(RESNET)

    pixels = torch.randint(256, (4, 3, 32, 32), dtype=torch.uint8)
    config = network.pretrained_cfg
    expected = network(normalize(pixels / 255, config["mean"], config["std"]))
    found = training.embed(backbone, pixels)
    assert (found.shape, found.dtype) == ((4, backbone.width), torch.float32)
    assert (found - expected).norm() < 0.03 * expected.norm()
    for ours, theirs in zip(backbone.parameters(), network.parameters(), strict=True):
        assert ours.requires_grad and torch.equal(ours, theirs)

    for keep in True, False:
        backbone.keep_statistics = keep
        in_training = torch.nn.Sequential(backbone).train()(pixels)
        assert torch.allclose(in_training, found, atol=1e-4, rtol=0.02) == keep
