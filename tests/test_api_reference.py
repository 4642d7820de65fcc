"""Each loss and metric's entry has a formula, its arguments, a tested call and a lesson."""

import doctest
import inspect
import re
import textwrap
from pathlib import Path

import pytest
import torch

from dlmlkit import losses, metrics

ROOT = Path(__file__).parents[1]
PACKAGES = {"losses": losses, "metrics": metrics}
BASES = {"Loss", "ClassLoss", "AngularLoss", "PairLoss"}
DIRECTIVE = re.compile(r"^\.\. auto(?:class|function):: (\w+)\n((?:(?:   .*)?\n)*)", re.MULTILINE)


def page(package):
    return (ROOT / "docs" / "api" / f"{package}.rst").read_text(encoding="utf-8")


def is_a_loss_or_metric(package, name):
    """The rest are parts, which need only a line."""
    thing = getattr(PACKAGES[package], name)
    if package == "metrics":
        return inspect.isfunction(thing)
    return name not in BASES if inspect.isclass(thing) else name.endswith("_loss")


ENTRIES = {
    (package, name): f"{inspect.getdoc(getattr(module, name))}\n\n{textwrap.dedent(more)}"
    for package, module in PACKAGES.items()
    for name, more in DIRECTIVE.findall(page(package))
    if is_a_loss_or_metric(package, name) or ".. math::" in more
}
every_entry = pytest.mark.parametrize(("package", "name"), ENTRIES)


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_is_on_its_page_once(package):
    listed = [name for name, _ in DIRECTIVE.findall(page(package))]
    assert sorted(listed) == sorted(PACKAGES[package].__all__)


@every_entry
def test_it_has_a_formula_its_arguments_and_a_lesson(package, name):
    text, thing = ENTRIES[package, name], getattr(PACKAGES[package], name)
    assert re.search(r"\.\. math::\n\n +\S", text)
    described = re.findall(r"^:param (\w+): \S", text, re.MULTILINE)
    assert described == list(inspect.signature(thing).parameters)
    lessons = re.findall(r":doc:`[^`]+ </notebooks/(\w+)>`", text)
    assert lessons and all((ROOT / "lessons" / lesson).is_dir() for lesson in lessons)


@every_entry
def test_its_example_calls_it_and_gives_what_it_shows(package, name):
    names = {"torch": torch, **PACKAGES}
    test = doctest.DocTestParser().get_doctest(ENTRIES[package, name], names, name, None, 0)
    assert any(f"{package}.{name}(" in example.source for example in test.examples)
    assert any(example.want for example in test.examples)
    assert doctest.DocTestRunner().run(test).failed == 0
