import pandas as pd

from slr_tf.core.landmarks import BONES, IMAGE_POINTS, INNER_LIPS, LIPS, MIRROR, MODEL_POINTS, OUTER_LIPS, POINT_NAMES


def test_model_points_are_closed_under_mirroring():
    assert len(set(MODEL_POINTS)) == 115
    assert list(MODEL_POINTS) == sorted(MIRROR)
    assert all(MIRROR[MIRROR[point]] == point for point in MODEL_POINTS)
    assert len(IMAGE_POINTS) == 80
    assert set(IMAGE_POINTS) <= set(MODEL_POINTS)


def test_the_rings_of_the_lips_go_round_in_order():
    assert sorted(OUTER_LIPS + INNER_LIPS) == list(LIPS)
    for ring in (OUTER_LIPS, INNER_LIPS):
        assert [MIRROR[point] for point in ring] == [ring[10 - place] for place in range(20)]


def test_mirror_agrees_with_the_reference(shared):
    pairs = pd.read_csv(shared / "reference/mirror_pairs.csv", index_col="id").corresponding_id
    assert [POINT_NAMES[MIRROR[point]] for point in MODEL_POINTS] == [
        pairs[POINT_NAMES[point]] for point in MODEL_POINTS
    ]


def test_bones_join_model_points_once_and_are_the_same_in_a_mirror():
    bones = set(map(frozenset, BONES))
    assert len(bones) == len(BONES) == 2 * 20 + 12 + 2 * 20 + 2
    assert set().union(*bones) <= set(MODEL_POINTS)
    assert {frozenset(MIRROR[point] for point in bone) for bone in bones} == bones
