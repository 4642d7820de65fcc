import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from torchvision import transforms

from dlmlkit import backbone, features
from dlmlkit.backbone import Backbone
from dlmlkit.data import drawn, load_photo, oxford
from dlmlkit.errors import CourseError, PhotoError
from dlmlkit.system import vector_store


class Counting(Backbone):
    """Mean colour in place of a network, with a count of the photos that it was asked for."""

    model = None

    def __init__(self, identity="mean colour", fail_after=None):
        super().__init__(size=8)
        self.label, self.fail_after, self.count = identity, fail_after, 0
        self.lock = threading.Lock()

    @property
    def identity(self):
        return self.label

    def embed(self, pixels):
        with self.lock:
            self.count += len(pixels)
        return pixels.float().mean(dim=(2, 3))

    def arrays_for(self, paths):
        yield from super().arrays_for(paths[: self.fail_after])
        if self.fail_after:
            raise KeyboardInterrupt


@pytest.fixture
def photos(tmp_path, make_pets, cache, monkeypatch):
    monkeypatch.setattr(vector_store, "PHOTOS_PER_ENTRY", 8)
    return oxford.read(make_pets(tmp_path / "pets")).train


def work_for(photos, **options):
    """How many photos had to be embedded, once the result has been checked."""
    x, y = features.extract(photos, counting := Counting(**options))
    assert x.argmax(dim=1).tolist() == y.tolist()  # each test breed has its own colour
    return counting.count


def test_each_photo_is_embedded_once_in_any_order(photos):
    assert work_for(photos.take(range(10))) == 10
    assert work_for(photos) == 14
    assert work_for(photos.take(range(23, -1, -1)) + photos) == 0
    assert work_for(photos, identity="another backbone") == 24


def test_a_changed_photo_is_noticed_even_with_its_old_size_and_date(photos):
    path = photos.paths[0]
    Image.new("RGB", (8, 8), (200, 0, 0)).save(path, "BMP")
    features.extract(photos, Counting())
    before = path.stat()
    Image.new("RGB", (8, 8), (250, 0, 0)).save(path, "BMP")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert features.extract(photos, Counting()).x[0].tolist() == [250, 0, 0]


def test_an_interrupted_extraction_resumes(photos):
    threads = torch.get_num_threads()
    with pytest.raises(KeyboardInterrupt):
        features.extract(photos, Counting(fail_after=16))
    assert torch.get_num_threads() == threads
    assert work_for(photos) == 8


@pytest.mark.parametrize("spoil", [lambda b: b[:50], lambda b: b[:-30] + b"\1" + b[-29:]])
def test_a_damaged_entry_is_rebuilt(photos, cache, spoil):
    work_for(photos)
    entry = next(cache.rglob("*.safetensors"))
    entry.write_bytes(spoil(entry.read_bytes()))
    assert work_for(photos) == 8
    assert work_for(photos) == 0


def test_two_that_start_together_do_the_work_once(photos):
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(work_for, [photos, photos])) == [0, 24]


def test_a_full_disk_is_named_and_leaves_nothing(photos, cache, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(CourseError, match="disk is full"):
        work_for(photos)
    assert not [path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_an_unreadable_photo_is_named(photos):
    photos.paths[5].write_text("not a photo")
    with pytest.raises(PhotoError, match=photos.paths[5].name):
        work_for(photos)


def test_weights_that_cannot_be_fetched(cache, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", offline)
    with pytest.raises(CourseError, match=r"Cannot fetch the weights.*no route.*prepare"):
        _ = Backbone().identity
    assert not list(cache.rglob("*.safetensors"))


def test_damaged_weights_are_not_kept(cache, tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes(b"half")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: str(tmp_path / "cut"))
    with pytest.raises(CourseError, match="cut are damaged"):
        _ = Backbone().identity
    assert not list(cache.rglob("*.safetensors"))


def test_one_setting_chooses_the_backbone(monkeypatch):
    monkeypatch.setenv("DLMLKIT_BACKBONE", "resnet18.a1_in1k")
    assert Backbone().name == "resnet18.a1_in1k"
    for name in "resnet18", "../elsewhere.a1":
        with pytest.raises(CourseError, match="name and tag"):
            Backbone(name)


def test_the_identity_covers_all_that_changes_a_vector_and_not_the_machine(tmp_path, monkeypatch):
    def identity(**changes):
        changed = Backbone()
        vars(changed).update({"weights": tmp_path / "checksum"} | changes)
        return changed.identity

    found = {
        identity(),
        identity(name="other.tag"),
        identity(size=168),
        identity(weights=tmp_path / "other"),
    }
    elsewhere = {"dtype": torch.float64, "device": torch.device("meta")}
    assert identity(weights=tmp_path / "moved" / "checksum", **elsewhere) == identity()
    monkeypatch.setattr(backbone, "PIXELS_VERSION", -1)
    assert len(found | {identity()}) == 5


@pytest.mark.slow
def test_features_equal_plain_timm_in_float32():
    import timm

    photos = drawn.load().test.take(range(0, 300, 30))
    plain = timm.create_model(backbone.DEFAULT, pretrained=True, num_classes=0, img_size=224).eval()
    prepare = transforms.Compose(
        [transforms.ToTensor(), transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))]
    )
    with torch.no_grad():
        expected = plain(torch.stack([prepare(load_photo(path)) for path in photos.paths]))
    unquantised = Backbone()
    unquantised.in_int8 = False
    found = torch.cat(list(unquantised.embed_files(photos.paths)))
    assert F.cosine_similarity(found, expected).min() > 0.995


@pytest.mark.slow
def test_a_large_jpeg_decoded_small_gives_the_features_of_the_whole(tmp_path):
    picture, _ = drawn.draw(drawn.BREEDS["Fox Spitz"], seed=0)
    picture.resize((4000, 3000)).save(path := tmp_path / "large.jpg")
    network = Backbone()
    network.in_int8 = False  # whose rounding would hide the difference
    whole = network.embed(backbone.squared(load_photo(path), network.size)[None])
    assert torch.cosine_similarity(next(network.embed_files([path])), whole) > 0.995


@pytest.mark.slow
def test_features_hold_no_more_memory_than_their_own():
    network = Backbone()
    network.dtype, network.in_int8 = torch.float32, False
    found = network.embed(torch.zeros(2, 3, network.size, network.size, dtype=torch.uint8))
    assert found.untyped_storage().nbytes() == found.nbytes


def test_a_model_that_timm_first_had_from_a_numpy_archive_loads(tmp_path):
    import safetensors.torch
    import timm

    vit = Backbone("vit_tiny_patch16_224.augreg_in21k_ft_in1k")
    assert timm.get_pretrained_cfg(vit.name).custom_load
    weights = timm.create_model(vit.name).state_dict()
    vit.weights = tmp_path / "weights.safetensors"
    safetensors.torch.save_file(weights, vit.weights)
    assert torch.equal(vit.new_network().pos_embed, weights["pos_embed"])


def test_paths_and_folders_will_do_for_photos(photos):
    expected, first = features.extract(photos, Counting()).x, photos.paths[0]
    assert torch.equal(features.extract([*map(str, photos.paths)], Counting()).x, expected)
    assert torch.equal(features.extract(first, Counting()).x, expected[:1])
    (first.parent / "Abyssinian_100.mat").unlink()
    assert features.extract(first.parent, Counting()).y.tolist() == [0] * 39
