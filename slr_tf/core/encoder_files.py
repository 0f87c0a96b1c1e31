"""The sign encoder that ships in the package. tools/build_encoder.py writes both files."""

from pathlib import Path

_FOLDER = Path(__file__).parent
# An export that has an embedding, and no signs.
ENCODER_MODEL = _FOLDER / "encoder.tflite"
# The same network's weights by path, for training, and the embeddings of "non_signs".
ENCODER_WEIGHTS = _FOLDER / "encoder.npz"
