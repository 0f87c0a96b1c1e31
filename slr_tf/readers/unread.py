"""Kinds of files that people keep landmarks in and that are not read, each with the way to convert it."""

from pathlib import Path

_SAVE = "save each clip as a .npy file of [frames, 543, 3], or all clips as X.npy with their labels in y.npy"
OPENPOSE = "it holds OpenPose keypoints, and the models read MediaPipe's; extract from the video again"
_CAUSES = {
    **dict.fromkeys(
        (".pickle", ".pkl", ".p", ".joblib", ".pt", ".pth"),
        f"it is a pickle, which is never opened because it can run code; if you trust it, load it yourself and {_SAVE}",
    ),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), f"HDF5 files are not read; {_SAVE}"),
    ".json": f".json files are not read, except MMPose's results and WLASL's index; {_SAVE}",
    **dict.fromkeys((".heic", ".heif"), "HEIC photographs are not read; export them as JPEG"),
}


def why_unread(path: Path) -> str | None:
    suffix = path.suffix.lower()
    return OPENPOSE if suffix == ".json" and b'"pose_keypoints' in head(path) else _CAUSES.get(suffix)


def head(path: Path) -> bytes:
    """Enough of a JSON file to tell what wrote it."""
    with open(path, "rb") as file:
        return file.read(512)
