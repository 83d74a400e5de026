import pickle

import pytest

from paramspec_lint.model.effects import Effect, Obstacle, Parameters
from paramspec_lint.model.passing import Action, KeywordUse, Passing
from paramspec_lint.project import cache

LAYER = Passing(keywords=frozenset({KeywordUse(Action.TAKES, "timeout")}))
EFFECT = Effect(Parameters(obstacle=Obstacle(3, "why"), layers=(LAYER,)))


def test_model_data_comes_back_as_it_went_in(tmp_path):
    cache.save(str(tmp_path), "effect", cache.encode(EFFECT))
    assert repr(cache.decode(cache.load(str(tmp_path), "effect"))) == repr(EFFECT)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?", pickle.dumps],
)
def test_a_bad_file_counts_as_empty(tmp_path, damage):
    cache.save(str(tmp_path), "words", ["one", "two"])
    (tmp_path / "words").write_bytes(damage((tmp_path / "words").read_bytes()))
    assert cache.load(str(tmp_path), "words") is None


@pytest.mark.parametrize("name", ["Enum", "either"])
def test_data_names_nothing_but_the_classes_of_the_model(name):
    with pytest.raises(ValueError, match="not a class of the model"):
        cache.decode({"module": "passing", "class": name, "fields": {}})


def test_saving_follows_no_link(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "mine")
    cache.save(str(tmp_path), "link", 1)
    assert (tmp_path / "mine").read_text() == "mine"
