"""A user's file: a small graph network over the skeleton, registered as a recipe. It uses only public names."""

import keras
import numpy as np
import tensorflow as tf

import slr_tf
from slr_tf.features import Preprocessor

JOINTS = sorted({point for bone in slr_tf.BONES for point in bone})


@keras.saving.register_keras_serializable("graph_network")
class JointFeatures(Preprocessor):
    """x and y of each joint, about the middle of the image."""

    def extract(self, clips):
        joints = clips.select(JOINTS)[..., :2] - 0.5
        joints = tf.where(tf.abs(joints) < 10, joints, 0.0)  # false for a missing point
        return clips.pad(tf.reshape(joints, [-1, 2 * len(JOINTS)])), clips.length


@keras.saving.register_keras_serializable("graph_network")
class GraphNetwork(keras.layers.Layer):
    def __init__(self, num_classes, width=8, dropout=0.1, **kwargs):
        super().__init__(**kwargs)
        self.options = {"num_classes": num_classes, "width": width, "dropout": dropout}
        adjacency = np.eye(len(JOINTS), dtype=np.float32)
        first, second = np.searchsorted(JOINTS, slr_tf.BONES).T
        adjacency[first, second] = adjacency[second, first] = 1
        self.neighbours = adjacency / adjacency.sum(0)
        self.mix, self.drop = keras.layers.Dense(width, "relu"), keras.layers.Dropout(dropout)
        self.pool, self.head = keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(num_classes)

    def call(self, features, mask=None, training=False):
        joints = tf.reshape(features, [-1, len(JOINTS), 2])
        around = tf.einsum("fjc,jk->fkc", joints, self.neighbours)
        nodes = self.mix(tf.concat([joints, 10 * (joints - around)], -1))
        frames = tf.reshape(nodes, [tf.shape(features)[0], -1, len(JOINTS) * self.options["width"]])
        return self.head(self.drop(self.pool(frames, mask=mask), training=training))

    def get_config(self):
        return super().get_config() | self.options


slr_tf.register_recipe(
    slr_tf.Recipe(
        name="graph",
        task="signs",
        preprocessor=JointFeatures,
        network=GraphNetwork,
        search_ranges={"width": (4, 12)},
        epochs=12,
        batch_size=8,
        learning_rate=0.02,
        optimizer="adamw",
        schedule="warmup_then_cosine",
    )
)
