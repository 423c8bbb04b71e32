import numpy as np
from support import experiment_of, mixed_frame, write_spec


def test_a_group_stays_in_one_fold_and_is_no_feature(tmp_path):
    frame, y = mixed_frame()
    cv = {"folds": 3, "repeats": 2, "group": "family", "selection": "nested"}
    spec = write_spec(tmp_path, {"knn": {}}, frame.assign(family=np.arange(120) // 4), y, cv=cv)
    experiment = experiment_of(spec)
    assert "family" not in experiment.dataset.frame
    for split in experiment.splits:
        assert not set(split.train // 4) & set(split.test // 4)


def test_folds_are_stratified_and_inner_ones_avoid_the_test_rows(tmp_path):
    cv = {"folds": 4, "repeats": 2, "selection": "nested"}
    experiment = experiment_of(write_spec(tmp_path, {"knn": {}}, cv=cv))
    outer = {(s.repeat, s.fold): s for s in experiment.splits if s.inner is None}
    assert sorted(np.concatenate([s.test for s in outer.values()])) == sorted([*range(120)] * 2)
    assert set(outer[0, 0].test) != set(outer[1, 0].test)
    for split in experiment.splits:
        own = outer[split.repeat, split.fold]
        if split is own:
            assert np.bincount(experiment.dataset.y[split.test]).tolist() == [15, 15]
        else:
            assert {*split.train, *split.test} == set(own.train)
