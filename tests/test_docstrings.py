import doctest
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = sorted(
    ".".join(("copista", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    for folder in ("proto", "learner", "daemon", "clients")
    for path in (ROOT / folder).rglob("*.py")
    if ">>>" in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_a_module_give_what_they_show(name):
    results = doctest.testmod(import_module(name))
    assert results.attempted
    assert not results.failed
