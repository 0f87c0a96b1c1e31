"""What augmentations share: their random numbers, and the choice of clips to change."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, TypeAlias

import tensorflow as tf
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from slr_tf.batches import Batch, Clips

Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Shape: TypeAlias = Sequence[int | tf.Tensor] | tf.Tensor


class Random:
    """Stateless random numbers: a seed gives the same draws however tf.data schedules its threads.

    Args:
        seed: An integer, or a pair of int64 as `tf.random.stateless_*` functions take.
    """

    def __init__(self, seed: tf.Tensor | int) -> None:
        pair = tf.constant([seed, 0], tf.int64) if isinstance(seed, int) else seed
        # Hashed, so that neighbouring seeds share no draws.
        self._key = tf.random.stateless_uniform([], pair, None, None, tf.int64)
        self._draws = 0

    def next_seed(self) -> tf.Tensor:
        """A fresh seed for a `tf.random.stateless_*` function."""
        self._draws += 1
        return tf.stack([self._key, self._draws])

    def uniform(self, shape: Shape, low: float = 0.0, high: float = 1.0) -> tf.Tensor:
        """Floats from `low` to `high`."""
        return tf.random.stateless_uniform(shape, self.next_seed(), low, high)

    def symmetric(self, shape: Shape, limit: float) -> tf.Tensor:
        """Floats from `-limit` to `limit`."""
        return self.uniform(shape, -limit, limit)

    def chance(self, shape: Shape, probability: float) -> tf.Tensor:
        """Booleans, each true with this `probability`."""
        return self.uniform(shape) < probability


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False))
class Augmentation:
    """The base of the built-in augmentations: a frozen dataclass whose fields are its settings.

    Args:
        probability: Each clip's chance of being changed.
    """

    probability: Probability = 0.5


class ClipAugmentation(Augmentation, ABC):
    """An augmentation on landmarks. It picks clips by `probability`, and a subclass changes them in `transform`.

    Set `needs_donors` if `transform` calls `batch.donors`.
    """

    needs_donors: ClassVar[bool] = False

    @abstractmethod
    def transform(self, batch: Batch, random: Random) -> Clips:
        """Change every clip, and return them in the same order.

        Args:
            batch: The chosen clips. There may be none.
            random: The source of random numbers.
        """

    def __call__(self, batch: Batch, random: Random) -> Batch:
        if self.probability == 1:
            return replace(batch, clips=self.transform(batch, random))
        clips = batch.clips
        chosen = tf.cast(tf.where(random.chance([clips.count], self.probability))[:, 0], tf.int32)
        given, donors = clips.take(chosen), batch.donors
        chosen_donors = (lambda indices: donors(tf.gather(chosen, indices))) if donors else None
        changed = self.transform(Batch(given, tf.gather(batch.labels, chosen), chosen_donors), random)
        if changed.length is given.length:
            # With the same lengths the frames can be overwritten where they are, and the others need no copying.
            rows = clips.rows(chosen)[:, None]
            return batch.with_frames(tf.tensor_scatter_nd_update(clips.frames, rows, changed.frames))
        return replace(batch, clips=clips.put(chosen, changed))
