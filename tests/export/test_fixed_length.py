import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from numpy.testing import assert_allclose

from slr_tf import Recognizer, convert
from tests.support import random_clip

FRAMES = 24


@pytest.mark.parametrize("name", ["bert", "speller"])
def test_any_padding_gives_the_answer_of_the_unpadded_clip(name, run_of, tmp_path):
    model = run_of(name).model
    path = convert([model], tmp_path / "model.tflite", precision="float32", frames=FRAMES).path
    run, recognizer = Interpreter(str(path)).get_signature_runner(), Recognizer(path)
    clip, rng = random_clip(0, 11, gaps=0), np.random.default_rng(0)
    clip[4] = np.nan
    walks_off = np.concatenate([clip, np.full((5, 543, 3), np.nan, np.float32)])
    expected, expected_with_empty_end = model.clip_logits([clip, walks_off])

    for filler in (np.nan, 0, *(rng.choice([0, np.nan], shape) for shape in ((FRAMES, 1, 1), (FRAMES, 543, 3)))):
        padded = np.full((FRAMES, 543, 3), filler, np.float32)
        padded[: len(clip)] = clip
        assert_allclose(model.task.from_outputs(run(inputs=model.task.to_inputs(padded))).logits, expected, atol=1e-3)
        assert_allclose(recognizer.predict(padded).logits, expected, atol=1e-3)
    for ending in (walks_off, np.nan_to_num(walks_off)):
        assert_allclose(recognizer.predict(ending).logits, expected_with_empty_end, atol=1e-3)
