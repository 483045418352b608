"""The lab itself: a result that it mangles or a half-made build would mislead every suite."""

import pytest

from tests.lab import cache, cross
from tests.lab.guest import Guest, Step


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path / "cache")


def test_build_is_repeated_only_when_its_input_changes(empty_cache, tmp_path):
    recipe, builds = tmp_path / "recipe", []
    for text in "one", "one", "two", "one":
        recipe.write_text(text)
        cache.cached("thing", [recipe], builds.append)
    assert len(builds) == 2


def test_failed_build_leaves_nothing_for_the_next(empty_cache):
    with pytest.raises(RuntimeError):
        cache.cached("thing", [], lambda root: cache.run("sh", "-c", "touch half; false", cwd=root))
    assert list(cache.cached("thing", [], lambda root: None).iterdir()) == []


def test_guest_returns_each_steps_status_and_output(tmp_path):
    (tmp_path / "hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    cache.run(*cross.compiler("arm64"), "hello.c", "-o", "hello", cwd=tmp_path)
    steps = Guest("arm64").add_program(tmp_path / "hello").boot({
        "fails": "printf '@@ out'; echo err >&2; (exit 7); echo unreached",
        "program": "hello; uname -m",
        "user": "su nobody -c 'id -u'",
    })
    assert steps == {"fails": Step(7, "@@ out", "err\n"),
                     "program": Step(0, "hello\naarch64\n", ""),
                     "user": Step(0, "65534\n", "")}
