"""These tests download MediaPipe, into the environment that the video reader sets up for itself."""

import json
import shutil
import sys
import zipfile

import av
import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image
from pympi import Eaf

from slr_tf import InputError, Recognizer, extract_landmarks, read_landmarks, write_records
from slr_tf.__main__ import main
from slr_tf.core.landmarks import HANDS, MODEL_POINTS, POSE, RIGHT_HAND
from slr_tf.datasets import loading
from slr_tf.readers import video as reader
from slr_tf.readers.video import read_spans
from slr_tf.tracking.tracker import run_tracker


def write_video(path, images, rotation=0, mirrored=False, rate=30):
    """Without loss, so that MediaPipe sees the same pictures again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264rgb", rate, {"crf": "0", "preset": "ultrafast"})
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = images[0].shape[:2], "rgb24"
        stream.set_display_rotation(rotation, hflip=mirrored)
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        container.mux(stream.encode())


@pytest.fixture(scope="module")
def video(shared):
    return shared / "data/pose-files/test_video.mp4"


def test_a_folder_of_videos_to_predictions(video, glosser_model, tmp_path, capsys, monkeypatch):
    images = images_of(video)
    videos, data = tmp_path / "videos", tmp_path / "data"
    black = [np.zeros_like(images[0])] * 3
    write_video(videos / "ana/NA/portrait $(x) %d.mov", [np.rot90(image) for image in images], rotation=-90)
    write_video(videos / "ben/007/late.mp4", black + images[20:26])
    write_video(videos / "ben/007/black.mp4", black)
    shutil.copy(video, videos / "ana/NA/upright.mp4")
    whole = (videos / "ben/007/late.mp4").read_bytes()
    (videos / "ben/007/half.mp4").write_bytes(whole[: len(whole) // 2])
    (videos / "ben/007/text.mp4").write_text("not a video")

    assert main(["extract", str(videos), "--out", str(data)]) == 1
    *_, black, half, text = capsys.readouterr().err.splitlines()
    assert "black.mp4: nobody is seen in any of its 3 frames" in black
    assert "half.mp4: it is truncated" in half
    assert "text.mp4: it is truncated, damaged or not a video" in text
    assert not (data / "train.csv").exists()

    tracked = []
    monkeypatch.setattr(loading, "read_spans", lambda path, *rest: tracked.append(path.name) or read_spans(path, *rest))
    index = extract_landmarks(videos, data, skip_bad=True)
    assert sorted(tracked) == ["black.mp4", "half.mp4", "text.mp4"]
    assert pd.read_csv(data / "train.csv", dtype=str, na_filter=False).sign.tolist() == ["NA", "NA", "007"]
    turned, upright, late = (read_landmarks(data / path) for path in index.path)
    assert len(upright) == 58
    assert not np.isnan(upright[:, HANDS]).all()
    np.testing.assert_array_equal(turned, upright)
    assert np.isnan(late[:, POSE[0], 0]).tolist() == [True] * 3 + [False] * 6

    assert set(write_records(data, tmp_path / "records").table.signer) == {"ana", "ben"}
    (videos / "index.csv").write_text("path,label,split\nben/007/late.mp4,late,test\nben/007/black.mp4,black,test\n")
    direct = write_records(videos, tmp_path / "direct", skip_bad=True)
    assert (direct.table.frames.tolist(), len(direct.manifest.left_out)) == ([9], 1)

    assert main(["predict", str(glosser_model), str(video), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == Recognizer(glosser_model).predict(upright).label
    assert main(["live", str(glosser_model), str(video), "--json", "--doubtful"]) == 0
    first = json.loads(capsys.readouterr().out.splitlines()[0])
    assert 0 <= first["start"] < first["end"] < 2.5


def images_of(video):
    with av.open(video) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def test_times_and_annotations_cut_a_video_as_its_landmarks_are_cut(video, tmp_path, monkeypatch):
    shutil.copy(video, tmp_path / "talk.mp4")
    (tmp_path / "index.csv").write_text("video,start,end,label\ntalk.mp4,0.3,0.7,a\ntalk.mp4,0:00.9,0:01.4,b\n")
    document = Eaf()
    for annotation in ((300, 700, "a"), (900, 1400, "b")):
        document.add_annotation("default", *annotation)
    document.to_file(str(tmp_path / "talk.eaf"))
    monkeypatch.setenv("SLR_TF_CACHE", str(tmp_path / "cache"))
    whole, tracked = read_landmarks(video)[:, MODEL_POINTS], []
    monkeypatch.setattr(reader, "run_tracker", lambda *request: tracked.append(request) or run_tracker(*request))
    for index in ("index.csv", "talk.eaf"):
        first, second = loading.load_clips(tmp_path / index).clips.values()
        np.testing.assert_array_equal(first, whole[9:21])
        np.testing.assert_array_equal(second, whole[27:42])
    np.testing.assert_array_equal(read_landmarks(tmp_path / "talk.mp4")[:, MODEL_POINTS], whole)
    assert len(tracked) == 1  # for both rows; the rest were tracked before
    (tmp_path / "index.csv").write_text("video,start,end,label\ntalk.mp4,1.9,2.5,a\n")
    with pytest.raises(InputError, match="it has 58 frames, and the index asks for frame 75"):
        loading.load_clips(tmp_path / "index.csv")


def test_photographs_and_close_ups(video, shared, tmp_path):
    with zipfile.ZipFile(shared / "data/digit-photos/photos.zip") as archive:
        name = min(name for name in archive.namelist() if "/5/" in name and not name.endswith("/"))
        photo = Image.open(archive.open(name)).convert("RGB")
    photo.save(tmp_path / "upright.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo.rotate(90).save(tmp_path / "turned.png", exif=exif)
    wide = np.pad(photo, ((0, 0), (50, 50), (0, 0)), "edge")
    Image.fromarray(wide).save(tmp_path / "wide.png")
    write_video(tmp_path / "wide.mp4", [wide] * 3)
    Image.fromarray(images_of(video)[31]).save(tmp_path / "person.jpg")
    (tmp_path / "frames").mkdir()
    Image.new("RGB", photo.size).save(tmp_path / "frames/9.png")
    photo.save(tmp_path / "frames/10.png")

    upright = read_landmarks(tmp_path / "upright.png")
    assert np.isfinite(upright[0, :, 0]).nonzero()[0].tolist() == list(RIGHT_HAND)
    np.testing.assert_array_equal(read_landmarks(tmp_path / "turned.png"), upright)
    for name in ("wide.png", "wide.mp4"):  # the hand is half as large in their square, and not squeezed
        clip = read_landmarks(tmp_path / name)
        np.testing.assert_allclose(clip[-1, :, :2], upright[0, :, :2] / 2 + 0.25, atol=0.03)
    assert np.isfinite(read_landmarks(tmp_path / "person.jpg")[0, [POSE[0], RIGHT_HAND[0]]]).all()
    assert np.isfinite(read_landmarks(tmp_path / "frames")).any((1, 2)).tolist() == [False, True]
    (tmp_path / "text.jpg").write_text("no picture")
    for name, cause in (("text.jpg", "not a picture"), ("frames/9.png", "no hand is seen")):
        with pytest.raises(InputError, match=cause):
            read_landmarks(tmp_path / name)


def test_extraction_replaces_no_file_of_the_users(tmp_path):
    for name in ("videos/hi/a.mp4", "videos/no/a.mp4", "data/train.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=r"train\.csv: exists and was not written by slr_tf"):
        extract_landmarks(tmp_path / "videos", tmp_path / "data")
    with pytest.raises(InputError, match="it lies inside"):
        extract_landmarks(tmp_path / "videos", tmp_path / "videos/data")


def test_a_missing_extra_is_one_error_and_not_a_bad_clip(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pose_format", None)
    for sign in ("hi", "no"):
        (tmp_path / sign).mkdir()
        (tmp_path / sign / "a.pose").write_text("unread")
    with pytest.raises(InputError, match=r'^pose_format is not installed.*"\.\[pose\]"$'):
        write_records(tmp_path, tmp_path / "records", skip_bad=True)
