"""The published Conformer on Keras's stock layers: the baseline for training speed, and the tests' reference."""

import keras
from keras import layers


def stock_conformer(
    num_classes: int, num_layers: int = 16, hidden_dim: int = 160, intermediate_dim: int = 320, frames: int = 384
) -> keras.Model:
    def norm(name: str) -> layers.Layer:
        return layers.BatchNormalization(momentum=0.95, name=f"{name}norm")

    def drop_path(rate: float) -> layers.Layer:
        return layers.Dropout(rate, noise_shape=(None, 1, 1))

    inputs = keras.Input((frames, 460))
    outputs = [norm("embed_")(layers.Dense(hidden_dim, use_bias=False, name="embed")(inputs))]
    for number in range(num_layers):
        x, at = outputs[-1], f"block_{number}."
        y = norm(f"{at}attention_")(x)
        attention = layers.MultiHeadAttention(4, hidden_dim // 4, dropout=0.2, use_bias=False, name=f"{at}attention")
        # Keras scales by the width of a head, and the authors by that of all four.
        x += drop_path(0.2)(attention(y * 4**-0.5, y))
        y = layers.Dense(intermediate_dim, "silu", use_bias=False, name=f"{at}widen")(norm(f"{at}widen_")(x))
        x += drop_path(0.2)(layers.Dense(hidden_dim, use_bias=False, name=f"{at}narrow")(y))
        y = layers.Dense(intermediate_dim, "silu", name=f"{at}conv.widen")(x)
        y = norm(f"{at}conv.")(layers.DepthwiseConv1D(31, padding="same", use_bias=False, name=f"{at}conv.conv")(y))
        gate = layers.Conv1D(1, 5, padding="same", activation="sigmoid", use_bias=False, name=f"{at}conv.gate")
        y *= layers.Reshape((1, -1))(gate(layers.Reshape((-1, 1))(layers.GlobalAveragePooling1D()(y))))
        outputs.append(x + drop_path(0.1)(layers.Dense(hidden_dim, name=f"{at}conv.narrow")(y)))
    head = keras.Sequential([layers.Dropout(0.2), layers.Dense(num_classes)], name="classifier")
    return keras.Model(inputs, [head(outputs[-1]), head(outputs[num_layers // 2 + 1])])
