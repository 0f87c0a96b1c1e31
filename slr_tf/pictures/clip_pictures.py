"""What `slr-tf show` draws."""

import dataclasses
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from slr_tf.augment import Random
from slr_tf.batches import Batch, Clips, FeatureBatch
from slr_tf.core.errors import blaming
from slr_tf.core.files import PathLike, check_replaceable, staged
from slr_tf.core.landmarks import IMAGE_PARTS, Clip
from slr_tf.evaluation import skeleton
from slr_tf.features import ImageFeatures
from slr_tf.recipes import RECIPES, Recipe

_MARK = "Drawn by slr_tf"
_FPS, _MAX_ANIMATED_FRAMES = 25, 500
_TRIES = 20


def show(clip: Clip, out: PathLike, recipe: Recipe | None = None, other: Clip | None = None) -> list[Path]:
    """Draw a clip as an animated skeleton, as the CNN's image, and under each augmentation.

    Args:
        clip: Landmarks [frames, 543, 3].
        out: The folder for skeleton.gif, image.png and augmentations.png.
        recipe: Whose augmentations to draw. The default is those of every recipe.
        other: The clip that mixing augmentations take parts from. The default is `clip` backwards.

    Returns:
        The three files.
    """
    paths = [Path(out, name) for name in ("skeleton.gif", "image.png", "augmentations.png")]
    for path in paths:
        check_replaceable(path, lambda existing: _MARK.encode() in existing.read_bytes()[:4096])
    pair = Clips.from_arrays([clip, clip[::-1] if other is None else other])
    figures = _image(clip), _augmentations(pair, [recipe] if recipe else RECIPES.values())
    with blaming(out):
        with staged(paths[0]) as draft:
            _animate(pair.to_arrays()[0], draft)
        for figure, path in zip(figures, paths[1:], strict=True):
            with staged(path) as draft:
                figure.savefig(draft, metadata={"Software": _MARK})
    return paths


def _animate(clip: Clip, path: Path) -> None:
    figure, square = Figure((3.6, 3.6)), skeleton.framing(clip)
    canvas = FigureCanvasAgg(figure)
    lines = skeleton.draw(figure.add_axes((0, 0, 1, 1)), skeleton.bones(clip[0], square))
    stride, images = math.ceil(len(clip) / _MAX_ANIMATED_FRAMES), []
    for frame in clip[::stride]:
        lines.set_segments(list(skeleton.bones(frame, square)))
        canvas.draw()
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3]).quantize(32))
    images[0].save(path, save_all=True, append_images=images[1:], duration=1000 * stride // _FPS, loop=0, comment=_MARK)


def _image(clip: Clip) -> Figure:
    figure = Figure((4.2, 7), layout="constrained")
    axes = figure.subplots()
    _draw_features(axes, ImageFeatures()(clip)["features"][0], "equal")
    sizes = np.array([len(points) for points in IMAGE_PARTS.values()])
    axes.set_xticks(sizes.cumsum() - sizes / 2, list(IMAGE_PARTS))
    axes.set(ylabel="time", title="x, y and z as red, green and blue;\nplain grey is missing")
    return figure


def _augmentations(pair: Clips, recipes: Iterable[Recipe]) -> Figure:
    on_landmarks: dict[str, Any] = {}
    on_features: dict[str, tuple[Any, Recipe]] = {}
    for recipe in recipes:
        on_landmarks = {_name(step): step for step in recipe.augmentations} | on_landmarks
        on_features = {_name(step): (step, recipe) for step in recipe.feature_augmentations} | on_features
    count = max(len(on_landmarks) + len(on_features), 1)
    figure = Figure((11, 0.5 + 1.8 * count), layout="constrained")
    figure.suptitle(f"Before in grey or on the left; after in colour or on the right. {skeleton.LEGEND}")
    grid, rows = figure.add_gridspec(count), iter(range(count))

    batch = Batch(pair, tf.zeros([2, 1], tf.int32), lambda indices: pair.take(1 - indices))
    before = pair.to_arrays()[0]
    for name, step in sorted(on_landmarks.items()):
        after = _changed(step, batch, lambda each: each.clips.to_arrays()[0])
        axes = figure.add_subplot(grid[next(rows)])
        skeleton.draw_strip(axes, after, before)
        title = f"{name}: {len(before)} to {len(after)} frames" if len(after) != len(before) else name
        axes.set_title(title, loc="left")
    for name, (step, recipe) in sorted(on_features.items()):
        inputs = recipe.build_preprocessor()(pair.frames, pair.length)
        featured = FeatureBatch(inputs["features"], inputs["length"], tf.eye(2))
        versions = featured.features[0], _changed(step, featured, lambda each: each.features[0].numpy())
        cells = grid[next(rows)].subgridspec(1, 2)
        both = [figure.add_subplot(cells[side]) for side in (0, 1)]
        for axes, features in zip(both, versions, strict=True):
            _draw_features(axes, features, "auto")
            axes.set(xticks=[], yticks=[])
        both[0].set_title(f"{name}, on the features of {recipe.name} (time runs down)", loc="left")
    return figure


def _changed(step: Any, batch: Any, first_clip: Any) -> np.ndarray:
    """The first clip after an augmentation. Several seeds are tried, until one changes it."""
    certain = dataclasses.replace(step, probability=1) if hasattr(step, "probability") else step
    for seed in range(_TRIES):
        after = first_clip(certain(batch, Random(seed)))
        if not np.array_equal(after, first_clip(batch), equal_nan=True):
            break
    return after


def _draw_features(axes: Axes, features: Any, aspect: Any) -> None:
    values = (np.asarray(features) / 5 + 0.5).clip(0, 1)
    is_image = values.shape[2:] == (3,)
    shown = values if is_image else values.reshape(len(values), -1)
    axes.imshow(shown, "RdBu_r", vmin=0, vmax=1, aspect=aspect, interpolation="nearest")


def _name(step: Any) -> str:
    return getattr(step, "__name__", type(step).__name__)
