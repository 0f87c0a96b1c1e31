import numpy as np
import pandas as pd
import pytest

from slr_tf import Division, InputError
from slr_tf.datasets.validation import assign_splits


def table(signers=10, **columns):
    rows = [{"signer": str(signer), "label": label} for signer in range(signers) for label in "aabbccdd"]
    unnamed = {"sequence_id": "", "source_video": "", "split": "", "supplemental": False}
    return pd.DataFrame(rows).assign(path=[f"{at}.npy" for at in range(len(rows))], **unnamed | columns)


def test_whole_signers_are_held_out_with_their_supplemental_clips():
    clips = pd.concat([table(), table(supplemental=True)], ignore_index=True)
    split, origin = assign_splits(clips, keep_labels=True)
    clips = clips.assign(split=split)
    assert (Division(train_on=["train", "val"]).apply(clips) == "train").all()
    split = Division().apply(clips)
    assert origin == "whole signers held out"
    assert (split == "val").sum() == (split == "unused").sum() in (8, 16, 24)
    assert not set(clips.signer[split == "val"]) & set(clips.signer[split == "train"])
    assert not clips.supplemental[split == "val"].any()


def test_a_few_unnamed_clips_stay_in_train():
    clips = table()
    clips.loc[::16, "signer"] = ""
    split, origin = assign_splits(clips, keep_labels=True)
    assert origin == "whole signers held out"
    assert set(split[clips.signer == ""]) == {"train"}


@pytest.mark.parametrize("clips", [table(signer=""), table(label=np.repeat(list("abcdefghij"), 8))])
def test_otherwise_a_stratified_share_is_and_every_label_still_trains(clips):
    clips.loc[0, "label"] = "rare"
    split, origin = assign_splits(clips, keep_labels=True)
    assert origin == "a stratified random share"
    assert set(clips.label[split == "train"]) == set(clips.label)
    assert set(clips.label[split == "val"]) == set(clips.label) - {"rare"}


@pytest.mark.parametrize("fold_by", ["signer", "random"])
def test_folds_partition_train_and_val_and_leave_test_alone(fold_by):
    clips = table(split=np.repeat(["train", "val", "test"], [48, 16, 16]))
    folds = pd.DataFrame({fold: Division(fold=fold, folds=4, fold_by=fold_by).apply(clips) for fold in range(4)})
    assert ((folds == "val").sum(axis=1) == (clips.split != "test")).all()
    assert (folds[clips.split == "test"] == "test").all(axis=None)
    shares_signers = bool(set(clips.signer[folds[0] == "val"]) & set(clips.signer[folds[0] == "train"]))
    assert shares_signers == (fold_by == "random")
    assert clips.label[folds[0] == "val"].value_counts().tolist() == [4] * 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fold": 8}, "no fold 8"),
        ({"fold": 0, "folds": 11}, "named signers"),
        ({"fold": 0, "train_on": ["train", "val"]}, "--train-on"),
    ],
)
def test_impossible_folds(options, cause):
    with pytest.raises(InputError, match=cause):
        Division(**options).apply(table(split="train"))


def test_folds_are_those_that_stored_runs_were_trained_on():
    clips = table(signers=5, split="train")
    by_signer, at_random = (Division(fold=1, folds=4, fold_by=by).apply(clips) == "val" for by in ("signer", "random"))
    assert (set(clips.signer[by_signer]), clips.index[at_random].tolist()) == (
        {"3"},
        [2, 5, 8, 11, 13, 15, 20, 25, 33, 38],
    )


def test_validation_holds_as_clips_and_signers_are_added():
    rng = np.random.default_rng(0)
    for signers in [0, 0, 1, 2, 5, 30]:
        paths = [f"{each}.npy" for each in rng.permutation(10_000)[:150]]
        # Later clips bring new signers and new signs.
        names = {
            "signer": rng.integers(1 + np.arange(150) * signers // 100),
            "label": rng.integers(np.arange(150) // 30 + 3),
        }
        whole = (
            pd.DataFrame(names)
            .astype(str)
            .assign(path=paths, sequence_id="", source_video="", split="", supplemental=False)
        )
        whole, earlier = whole if signers else whole.assign(signer=""), None
        for count in (20, 22, 60, 62, 100, 150, 150):
            clips = whole[:count].sample(frac=1, random_state=count + (earlier is not None)).reset_index(drop=True)
            clips["split"] = assign_splits(clips, True, earlier)[0]
            trained, held = (set(clips.path[clips.split == name]) for name in ("train", "val"))
            assert set(clips.label[clips.split == "train"]) == set(clips.label)
            assert 0 < len(held) <= count / 2
            if earlier is not None:
                assert set(earlier.path[earlier.split == "train"]) <= trained
                assert len(earlier) < count or set(earlier.path[earlier.split == "val"]) == held
            earlier = clips
