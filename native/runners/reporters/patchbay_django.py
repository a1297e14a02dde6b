"""Runs the requested tests through the project's `manage.py test`, which gives them a database of their own."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import unittest
from pathlib import Path
from typing import Any

from patchbay_events import ARGUMENTS, FOLDER, REQUEST, WANTED, emit, is_own, relative
from patchbay_unittest import Result, flattened, module_name


def find_manage() -> Path | None:
    """The `manage.py` above the first test file, within the workspace."""
    for name in REQUEST["files"][:1]:
        for folder in (FOLDER / name).parents:
            manage: Path = folder / "manage.py"
            if is_own(str(manage)) and manage.is_file() and b"django" in manage.read_bytes().lower():
                return manage
    return None


def labels(project: Path) -> list[str]:
    """What Django calls the wanted tests. With none, it runs all of the project's."""
    found = []
    for path, name in WANTED:
        if path == project or path in project.parents:
            return []
        if path.is_dir():
            found.append(os.path.relpath(path, project))
            continue
        top, module = module_name(path)
        if top != project and project in path.parents:
            module = ".".join(path.relative_to(project).with_suffix("").parts)
        found.append(f"{module}.{name}" if name else module)
    return list(dict.fromkeys(found))


def run_suite(runner: Any, suite: unittest.TestSuite, **_options: object) -> Result:
    tests = list(flattened(suite))
    files = {}
    for test in tests:
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
        if file and is_own(file):
            files[id(test)] = Path(file)
    emit("total", count=len(tests))
    result = Result(files)
    result.failfast = runner.failfast
    suite.run(result)
    emit("done")
    return result


def main(manage: Path) -> int:
    words = [*labels(manage.parent), *ARGUMENTS]
    emit("chose", runner="django", words=["python", relative(manage), "test", *words])
    os.chdir(manage.parent)
    sys.path.insert(0, str(manage.parent))
    sys.argv = [str(manage), "test", "--noinput", *words]
    # A project's own runner extends this one.
    runner: Any = importlib.import_module("django.test.runner").DiscoverRunner
    runner.run_suite = run_suite
    runpy.run_path(str(manage), run_name="__main__")
    return 0
