"""Records to batches of serialised examples, and those to tensors."""

from dataclasses import dataclass

import pandas as pd
import tensorflow as tf

from slr_tf.batches.batch import Batch, Clips
from slr_tf.core.landmarks import Points
from slr_tf.records.example import parse_clips, parse_integer, parse_labels
from slr_tf.records.records import Records, shuffled

# Bounds memory, whatever the size of the data set.
_POOL_BYTES = 128 * 2**20
_BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True)
class Source:
    """Shuffled, full batches of some rows. The few clips left over differ from epoch to epoch.

    Clips are drawn in pools from shards in a random order. Within a pool they are shuffled,
    paired with donors and grouped by length.
    """

    records: Records
    rows: pd.DataFrame
    batch_size: int
    with_donors: bool = False
    by_length: bool = False

    def epoch(self, seed: tf.Tensor) -> tf.data.Dataset:
        """For a scalar `seed`, dicts of serialised "clips" and, if asked for, their "donors"."""
        clip_bytes = self.rows.frames.mean() * len(self.records.manifest.points) * 12
        pool_size = self.batch_size * max(1, int(_POOL_BYTES / clip_bytes / self.batch_size))
        pools = self.records.examples(self.rows, tf.stack([seed, -1])).batch(pool_size).enumerate(2)
        return pools.flat_map(lambda number, pool: self._arrange(pool, tf.stack([seed, -number])))

    def _arrange(self, pool: tf.Tensor, seed: tf.Tensor) -> tf.data.Dataset:
        order = shuffled(tf.range(tf.size(pool)), seed)[: tf.size(pool) // self.batch_size * self.batch_size]
        roles = {"clips": order}
        if self.with_donors:
            labels = tf.gather(tf.reduce_max(parse_labels(pool), 1), order)
            roles["donors"] = tf.gather(order, _next_of_same_class(labels))
        places = tf.range(tf.size(order))
        if self.by_length:
            group = tf.cast(places // (_BATCHES_SORTED_TOGETHER * self.batch_size), tf.int64)
            places = tf.argsort(group * 2**32 + tf.gather(parse_integer(pool, "frames"), order), stable=True)
        batches = shuffled(tf.reshape(places, [-1, self.batch_size]), seed + tf.constant([1, 0], tf.int64))
        return tf.data.Dataset.from_tensor_slices(batches).map(
            lambda batch: {role: tf.gather(pool, tf.gather(chosen, batch)) for role, chosen in roles.items()}
        )


def decode(serialized: dict[str, tf.Tensor], stored: Points, wanted: Points) -> Batch:
    """An element of `Source.epoch` as tensors, keeping the points `wanted` of those `stored`."""

    def clips(examples: tf.Tensor) -> Clips:
        whole = parse_clips(examples, len(stored))
        return whole.with_frames(whole.select_placed(wanted))

    def donors(indices: tf.Tensor) -> Clips:
        return clips(tf.gather(serialized["donors"], indices))

    own = serialized["clips"]
    return Batch(clips(own), parse_labels(own), donors if "donors" in serialized else None)


def _next_of_same_class(labels: tf.Tensor) -> tf.Tensor:
    """For each place, the next one with the same label, wrapping round; itself if it is alone."""
    order = tf.argsort(labels, stable=True)
    grouped = tf.gather(labels, order)
    first, end = tf.searchsorted(grouped, grouped), tf.searchsorted(grouped, grouped, side="right")
    following = tf.range(1, tf.size(labels) + 1)
    return tf.gather(tf.gather(order, tf.where(following < end, following, first)), tf.argsort(order))
