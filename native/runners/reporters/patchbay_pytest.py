"""A pytest plugin that picks the requested tests and reports each as an event.

Details are attached to the reports, which pytest-xdist carries from its workers to the one that emits.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.assertion import rewrite
from patchbay_events import (
    ARGUMENTS,
    FOLDER,
    WANTED,
    capped,
    compared_by_unittest,
    describe,
    emit,
    is_wanted,
    may_be_stale,
    relative,
    shown,
)

_compared: dict[str, str] = {}
_is_worker = False
_root = Path.cwd()


def pytest_addoption() -> None:
    """The earliest hook. Rewritten modules have a cache of their own, which can be as stale as Python's."""
    read = getattr(rewrite, "_read_pyc", None)
    if read is not None:

        def read_unless_stale(source: Path, pyc: Path, *others: Any, **named: Any) -> Any:
            return None if may_be_stale(str(pyc), str(source)) else read(source, pyc, *others, **named)

        rewrite._read_pyc = read_unless_stale


def pytest_configure(config: pytest.Config) -> None:
    global _is_worker, _root
    _is_worker, _root = hasattr(config, "workerinput"), config.rootpath
    coverage = config.pluginmanager.getplugin("_cov")
    is_whole = WANTED == [(FOLDER, None)] and not any(word.startswith(("-k", "-m")) for word in ARGUMENTS)
    if coverage is not None and not is_whole:
        # A few tests cannot meet the whole suite's threshold.
        coverage.options.cov_fail_under = 0


def _emit(event: str, **fields: object) -> None:
    if not _is_worker:
        emit(event, **fields)


def _parts(node_id: str) -> list[str]:
    base, _, _ = node_id.partition("::")[2].partition("[")
    return base.split("::")


def _name(node_id: str) -> str:
    path, _, name = node_id.partition("::")
    base, bracket, parameters = name.partition("[")
    return base.replace("::", ".") + bracket + parameters or path


def _file(item: pytest.Item) -> Path:
    return Path(getattr(item, "path", None) or str(item.fspath))


def _wanted_parts(item: pytest.Item) -> list[str] | None:
    """The item's name as it was asked for: with its parameters, or without."""
    plain = _parts(item.nodeid)
    return next((it for it in ([*plain[:-1], item.name], plain) if is_wanted(_file(item), it)), None)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if _wanted_parts(item) is not None]
    _emit("total", count=len(items))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(ids: list[str]) -> None:
    _emit("total", count=len(ids))


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    _compared.clear()
    if op in ("==", "is"):
        _compared.update(actual=shown(left), expected=shown(right))


def pytest_runtest_logstart(nodeid: str) -> None:
    _compared.clear()
    _emit("started", name=_name(nodeid))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    report.patchbay_test = {"file": str(_file(item)), "parts": _wanted_parts(item) or []}
    if report.failed and call.excinfo is not None:
        error = call.excinfo.value
        report.patchbay_failure = {**describe(error), **compared_by_unittest(error)}
        if isinstance(error, AssertionError) and "assert " in str(error):
            report.patchbay_failure.update(_compared)
        elif isinstance(error, pytest.FixtureLookupError):
            report.patchbay_failure = {"message": error.msg or f"fixture {error.argname!r} not found"}
    _compared.clear()


_failed_subtests: set[str] = set()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    test = {"name": _name(report.nodeid), **getattr(report, "patchbay_test", {})}
    is_subtest = hasattr(report, "context")
    if is_subtest and report.failed:
        _failed_subtests.add(report.nodeid)
        context = report.context
        labels = [f"[{context.msg}]"] if context.msg else []
        values = ", ".join(f"{name}={value}" for name, value in context.kwargs.items())
        test["name"] = " ".join([test["name"], *labels, *([f"({values})"] if values else [])])
    elif is_subtest:
        return
    elif report.nodeid in _failed_subtests and not hasattr(report, "patchbay_failure"):
        _emit("stopped", name=test["name"])
        return

    if report.failed:
        path, line, _ = report.location
        failure = {
            "message": capped(report.longreprtext),
            **getattr(report, "patchbay_failure", {}),
            "trace": capped(report.longreprtext),
            "output": capped(report.capstdout + report.capstderr + report.caplog),
            "declared": [str(_root / path), (line or 0) + 1, 1],
        }
        if report.when in ("setup", "teardown"):
            failure["message"] = f"In {report.when}: {failure['message']}"
        # A worker that crashed has attached nothing.
        _emit("failed" if "file" in test else "broke", test=test, failure=failure)
    elif report.skipped:
        _emit("skipped", **test)
    elif report.passed and report.when == "call":
        _emit("passed", **test)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    report = (yield).get_result()
    report.patchbay_file = str(getattr(collector, "path", None) or collector.fspath)
    raised = getattr(getattr(report, "call", None), "excinfo", None)
    if report.failed and raised is not None:
        error = raised.value
        is_wrapped = isinstance(error, pytest.Collector.CollectError) or hasattr(error, "cause")
        report.patchbay_failure = describe(error.__cause__ or error if is_wrapped else error)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    file = getattr(report, "patchbay_file", os.path.join(_root, report.fspath))
    test = {"name": relative(Path(file)), "file": file}
    if report.failed:
        trace = capped(report.longreprtext)
        failure = {"message": trace, **getattr(report, "patchbay_failure", {}), "trace": trace}
        _emit("broke", test=test, failure=failure)
    elif report.skipped:
        name = next((name for path, name in WANTED if str(path) == file), None)
        _emit("skipped", **test, parts=[name] if name else [])


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    if session.shouldfail:
        reason = f"pytest ended early, {session.shouldfail}."
        _emit("problem", reason=reason, fix="Remove -x or --maxfail from its options to run the rest.")
    if exitstatus in (0, 1, pytest.ExitCode.NO_TESTS_COLLECTED) or session.shouldfail:
        _emit("done")
