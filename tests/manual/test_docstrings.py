"""Every public callable lists its parameters, and has an example that runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import netpen

PACKAGES = ("analysis", "cohorts", "datasets", "io", "metrics", "network", "plots", "report")


def public_callables():
    modules = [netpen, *(import_module(f"netpen.{name}") for name in PACKAGES)]
    found = {getattr(module, name) for module in modules for name in module.__all__}
    found = {each for each in found if callable(each) and not _is_error(each)}
    return sorted(found, key=lambda each: (each.__module__, each.__name__))


def _is_error(thing):
    return inspect.isclass(thing) and issubclass(thing, Exception)


each_callable = pytest.mark.parametrize("thing", public_callables(), ids=lambda x: x.__name__)


def is_result(thing):
    """A class that netpen hands out, and that users do not call."""
    return inspect.isclass(thing) and "Parameters\n" not in inspect.getdoc(thing)


@each_callable
def test_parameters_are_listed(thing):
    text = inspect.getdoc(thing)
    if is_result(thing):
        assert "Attributes\n" in text
        return
    assert "Parameters\n" in text or not inspect.signature(thing).parameters
    headings = " ".join(re.findall(r"^(?:\*\*)?(\w[\w, ]*?)(?: :.*)?$", text, re.MULTILINE))
    assert not set(inspect.signature(thing).parameters) - set(re.findall(r"\w+", headings))


@each_callable
def test_examples_run(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package = import_module(".".join(thing.__module__.split(".")[:2]))
    names = {name: getattr(package, name) for name in getattr(package, "__all__", ())}
    names |= {"netpen": netpen, "np": np, "pd": pd}
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(thing, globs=names):
        runner.run(test)
    assert runner.failures == 0
    assert is_result(thing) or ">>> " in inspect.getdoc(thing)


def test_the_api_pages_list_every_public_name():
    pages = (Path(__file__).parents[2] / "docs" / "api").glob("*.md")
    listed = {name for page in pages for name in re.findall(r"::: .*\.(\w+)", page.read_text())}
    assert {thing.__name__ for thing in public_callables()} - listed == set()
