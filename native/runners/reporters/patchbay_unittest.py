"""Runs the requested tests with unittest, and reports each as an event."""

from __future__ import annotations

import argparse
import importlib
import inspect
import io
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from patchbay_events import (
    ARGUMENTS,
    FOLDER,
    REQUEST,
    WANTED,
    capped,
    compared_by_unittest,
    describe,
    emit,
    is_wanted,
    relative,
)

INSTALL_PYTEST = f"Install pytest for {sys.executable}."

_for_pytest: list[str] = []


def parts_of(test: unittest.TestCase) -> list[str]:
    return [*type(test).__qualname__.split("."), test._testMethodName]


def import_trace(error: BaseException) -> str:
    """Without the frames of this runner and of importlib."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith((__name__, "importlib")):
        frames = frames.tb_next
    return capped("".join(traceback.format_exception(type(error), error, frames)))


class Result(unittest.TestResult):
    def __init__(self, files: dict[int, Path]) -> None:
        super().__init__()
        self.files = files
        # A debugger shows what a test prints while it is paused.
        self.buffer = "PATCHBAY_DEBUGGER_WAITS" not in os.environ

    def identify(self, test: unittest.TestCase) -> dict[str, Any]:
        # A failed `setUpClass` or `setUpModule` comes as a stand-in for a test.
        if id(test) not in self.files:
            return {"name": str(test)}
        parts = parts_of(test)
        return {"name": ".".join(parts), "file": str(self.files[id(test)]), "parts": parts}

    def report(self, test: unittest.TestCase, raised: Any, label: str = "") -> None:
        # First, since formatting cuts unittest's own frames from the traceback.
        failure = {**describe(raised[1]), **compared_by_unittest(raised[1])}
        trace = self._exc_info_to_string(raised, test)  # type: ignore[attr-defined]
        streams = (stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.StringIO))
        failure["trace"] = capped(trace.split("\nStdout:\n")[0].split("\nStderr:\n")[0])
        failure["output"] = capped("".join(stream.getvalue() for stream in streams))
        identity = self.identify(test)
        identity["name"] += label
        emit("failed" if "file" in identity else "broke", test=identity, failure=failure)

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        emit("started", name=self.identify(test)["name"])

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        emit("stopped", name=self.identify(test)["name"])

    def addSuccess(self, test: unittest.TestCase) -> None:
        emit("passed", **self.identify(test))

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        emit("skipped", **self.identify(getattr(test, "test_case", test)))

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        emit("skipped", **self.identify(test))

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        emit("failed", test=self.identify(test), failure={"message": "It passed, but was expected to fail."})

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.report(test, err)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.report(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.report(test, err, subtest.id()[len(test.id()) :])


def module_name(file: Path) -> tuple[Path, str]:
    """The folder from which the file is imported, and its name from there."""
    top = next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)
    return top, ".".join(file.relative_to(top).with_suffix("").parts)


def load(file: Path) -> unittest.TestSuite:
    top, name = module_name(file)
    if sys.path[0] != str(top):
        sys.path.insert(0, str(top))
    # Several folders may each have a `tests` or a `test_models`.
    first = name.partition(".")[0]
    loaded = getattr(sys.modules.get(first), "__file__", None)
    if loaded and top not in Path(loaded).parents[: 2 if "." in name else 1]:
        for other in [it for it in sys.modules if it.partition(".")[0] == first]:
            del sys.modules[other]
    module = importlib.import_module(name)
    if any(needs_pytest(key, value, name) for key, value in vars(module).items()):
        _for_pytest.append(relative(file))
    return unittest.defaultTestLoader.loadTestsFromModule(module)


def needs_pytest(name: str, value: object, module: str) -> bool:
    if inspect.isclass(value) and name.startswith("Test"):
        is_mixin = bool(type.__subclasses__(value))
        return value.__module__ == module and not issubclass(value, unittest.TestCase) and not is_mixin
    is_function = inspect.isfunction(value) and value.__module__ == module
    return is_function and name.startswith("test_") and name != "test_suite"


def flattened(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flattened(test)
        else:
            yield test


def command() -> list[str]:
    words = ["python", "-m", "unittest"]
    if len(WANTED) == 1 and WANTED[0][0].is_dir():
        path, name = WANTED[0]
        return [*words, "discover", "-s", relative(path), *(["-k", name] if name else [])]
    for path, name in WANTED:
        words.append(f"{relative(path.with_suffix('')).replace('/', '.')}.{name}" if name else relative(path))
    return words


def parse_options() -> argparse.Namespace:
    """Those of unittest's options that make sense when the results are not printed."""
    parser = argparse.ArgumentParser(prog="python -m unittest", add_help=False)
    parser.add_argument("-k", action="append")
    parser.add_argument("-f", "--failfast", action="store_true")
    parser.add_argument("-v", "--verbose", "-q", "--quiet", "-b", "--buffer", action="store_true")
    return parser.parse_args(ARGUMENTS)


def main() -> int:
    emit("chose", runner="unittest", words=[*command(), *ARGUMENTS])
    options = parse_options()
    files: dict[int, Path] = {}
    tests: list[unittest.TestCase] = []
    for file in (FOLDER / name for name in REQUEST["files"]):
        identity = {"name": relative(file), "file": str(file)}
        try:
            found = [test for test in flattened(load(file)) if is_wanted(file, parts_of(test))]
        except unittest.SkipTest:
            emit("skipped", **identity)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - a module may raise anything
            failure = {**describe(error), "trace": import_trace(error)}
            if isinstance(error, ModuleNotFoundError) and error.name == "pytest":
                failure["message"] += INSTALL_PYTEST
            emit("broke", test=identity, failure=failure)
        else:
            tests += found
            files.update((id(test), file) for test in found)
    if _for_pytest:
        others = f" and {len(_for_pytest) - 1} more" if len(_for_pytest) > 1 else ""
        reason = f"Only pytest runs the plain functions and classes in {_for_pytest[0]}{others}."
        emit("problem", reason=reason, fix=INSTALL_PYTEST)
    if options.k:
        patterns = [it if "*" in it else f"*{it}*" for it in options.k]
        tests = [test for test in tests if any(fnmatchcase(test.id(), it) for it in patterns)]
    emit("total", count=len(tests))
    result = Result(files)
    result.failfast = options.failfast
    unittest.TestSuite(tests).run(result)
    emit("done")
    return 0
