import os

# Before TensorFlow loads. Two test processes share the cores, and tiny models gain nothing from threads.
os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", OMP_NUM_THREADS="1")
# No test reads or fills the user's cache of tracked clips.
os.environ["SLR_TF_CACHE"] = "off"

from pathlib import Path

import pytest
from filelock import FileLock

import slr_tf
from slr_tf.datasets import synthetic
from tests.support import tiny


@pytest.fixture(scope="session")
def shared():
    """The folder that holds data/ and reference/."""
    if not (folder := os.environ.get("SLR_TF_TEST_DATA")):
        pytest.skip("set SLR_TF_TEST_DATA to test on real data")
    return Path(folder)


@pytest.fixture(scope="session")
def originals(shared):
    return sorted((shared / "data/asl-signs-originals").rglob("*.parquet"))


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """`once(name, make)` calls `make(path)` in only one of the test processes, and returns the path."""
    root = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def get(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                make(root / name)
        return root / name

    return get


@pytest.fixture(scope="session")
def sign_data(once):
    return once("sign_data", lambda path: synthetic.write_signs(path, signs=4, signers=10, repeats=2))


@pytest.fixture(scope="session")
def phrase_data(once):
    return once("phrase_data", lambda path: synthetic.write_phrases(path, "abc ", signers=5, phrases=32))


@pytest.fixture(scope="session")
def signs(once, sign_data):
    return slr_tf.Records(once("signs", lambda path: slr_tf.write_records(sign_data, path)))


@pytest.fixture(scope="session")
def phrases(once, phrase_data):
    return slr_tf.Records(once("phrases", lambda path: slr_tf.write_records(phrase_data, path)))


@pytest.fixture(scope="session")
def run_of(once, signs, phrases):
    """`run_of(name)` is a tiny run of that recipe, trained for long enough to have learned."""

    def get(name):
        recipe = tiny(name)
        records = signs if recipe.task == "signs" else phrases
        return slr_tf.Run(once(f"run_{name}", lambda path: slr_tf.train_run(records, path, recipe)))

    return get


@pytest.fixture(scope="session")
def sign_model(once, run_of):
    """The default export of a BERT and a DeBERTa, with its submission beside it as .zip."""
    runs = [run_of("bert"), run_of("deberta")]
    return once("signs.tflite", lambda path: slr_tf.convert(runs, path, submission=path.with_suffix(".zip")))


@pytest.fixture(scope="session")
def glosser_model(once, run_of):
    run = run_of("glosser")
    return once("glosser.tflite", lambda path: slr_tf.convert([run], path, submission=path.with_suffix(".zip")))


@pytest.fixture(scope="session")
def phrase_model(once, run_of):
    run = run_of("speller")
    return once("phrases.tflite", lambda path: slr_tf.convert([run], path, submission=path.with_suffix(".zip")))
