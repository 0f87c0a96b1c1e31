import keras
import numpy as np


class Poison(keras.callbacks.Callback):
    """Makes every weight NaN as an epoch begins, and keeps the `good` ones from before."""

    def __init__(self, epoch):
        super().__init__()
        self.epoch = epoch

    def on_epoch_begin(self, epoch, logs=None):
        if epoch + 1 == self.epoch:
            self.good = self.model.get_weights()
            self.model.set_weights([weight * np.nan for weight in self.good])
