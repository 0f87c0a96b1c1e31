import pytest
from PIL import Image

from slr_tf import InputError, read_landmarks
from slr_tf.__main__ import main
from slr_tf.pictures import show


def test_show_draws_every_frame_and_augmentation_and_replaces_only_its_own(sign_data, tmp_path, capsys):
    file = sign_data / "landmarks/0.parquet"
    assert main(["show", str(file), "--out", str(tmp_path)]) == 0
    animation, image, augmentations = map(Image.open, capsys.readouterr().out.split())
    assert animation.n_frames == len(read_landmarks(file))
    assert len(image.getcolors(10**6)) > 500
    assert augmentations.height > 18 * 170

    (tmp_path / "augmentations.png").write_text("mine")
    with pytest.raises(InputError, match=r"augmentations\.png: exists and was not written by slr_tf"):
        show(read_landmarks(file), tmp_path)
