import torch
from dlmlkit.lessons.albums import mixed_albums

from dlmlkit.data import Examples


def test_an_album_has_three_photos_of_its_class_and_two_of_another_in_no_order():
    albums, main = mixed_albums(Examples(torch.arange(40)[:, None], torch.arange(40) // 10), 50)
    classes = albums[..., 0] // 10
    is_main = classes == main[:, None]
    assert is_main.sum(dim=1).tolist() == [3] * 50
    assert {(len(a.unique()), len(c.unique())) for a, c in zip(albums, classes, strict=True)} == {
        (5, 2)
    }
    assert is_main.any(dim=0).all() and not is_main.all(dim=0).any()
