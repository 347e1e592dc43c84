"""Loaded into every Python process of a proof: makes unittest and pytest leave a report."""

from __future__ import annotations

import atexit
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable, Sequence

HERE: str = os.path.dirname(__file__)
REPORTS: str = os.path.join(os.path.dirname(HERE), "reports")
REPORT: str = os.path.join(REPORTS, f"{os.getpid()}-{os.urandom(4).hex()}")
STATUSES: dict[str, str] = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def outermost() -> bool:
    """Says whether a run here is the proof's own, and not one that a test started."""
    return "RESOLVER_PROOF" in os.environ and "PYTEST_CURRENT_TEST" not in os.environ


def listen(runner: Any) -> None:
    """Records what reaches the result of unittest's outermost run, whichever class that has."""
    import json
    import traceback
    from unittest.suite import TestSuite

    real_open, dumps = open, json.dumps  # tests may replace them
    reporting: list[tuple[Any, str]] = []
    calls: list[str] = []

    def recorder(result: Any, method: str, status: str) -> Callable[..., Any]:
        original = getattr(result, method)

        def record(test: Any, *details: Any, **keywords: Any) -> Any:
            error = [None, *details, *keywords.values()][-1]
            # One of these methods may call another.
            if not calls and (method != "addSubTest" or error is not None):
                output = "".join(traceback.format_exception(*error)) if isinstance(error, tuple) else ""
                unstarted = status == "failed" and type(test).__name__ in ("_FailedTest", "_ErrorHolder")
                line = {"titles": [test.id()], "status": "broken" if unstarted else status, "output": output[-20000:]}
                with real_open(REPORT + ".records", "a", encoding="ascii") as report:
                    report.write(dumps(line) + "\n")
            calls.append(method)
            try:
                return original(test, *details, **keywords)
            finally:
                calls.pop()

        return record

    def start(result: Any) -> bool:
        if reporting or not outermost():
            return False
        reporting.append((result, os.environ.pop("RESOLVER_PROOF")))
        result.failfast = False
        for method, status in STATUSES.items():
            if hasattr(result, method):
                setattr(result, method, recorder(result, method, status))
        return True

    def stop(result: Any) -> None:
        if reporting and reporting[0][0] is result:
            os.environ["RESOLVER_PROOF"] = reporting.pop()[1]
            for method in STATUSES:
                vars(result).pop(method, None)

    run = TestSuite.run

    def run_and_record(suite: Any, result: Any, *arguments: Any, **keywords: Any) -> Any:
        started = start(result)
        try:
            return run(suite, result, *arguments, **keywords)
        finally:
            if started:
                stop(result)

    # Some runners never announce a run, and some have suites of their own.
    TestSuite.run = run_and_record
    precede(runner.TextTestResult, "startTestRun", start)
    precede(runner.TextTestResult, "stopTestRun", stop)


def precede(owner: Any, method: str, first: Callable[[Any], object]) -> None:
    original = getattr(owner, method)

    def both(self: Any) -> Any:
        first(self)
        return original(self)

    setattr(owner, method, both)


def run_all_of_pytest(module: Any) -> None:
    """Keeps pytest from stopping at a failure, and finds its report, whatever its options say."""
    parse = module.Config.parse

    def parse_and_go_on(config: Any, *arguments: Any, **keywords: Any) -> None:
        parse(config, *arguments, **keywords)
        if outermost():
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
            own = getattr(config.option, "xmlpath", None)
            if not own:
                config.option.xmlpath = REPORT + ".xml"
            elif not own.startswith(REPORTS) and "PYTEST_XDIST_WORKER" not in os.environ:
                atexit.register(copy_report, os.path.abspath(own))

    module.Config.parse = parse_and_go_on


def copy_report(name: str) -> None:
    import shutil

    if os.path.exists(name):
        shutil.copyfile(name, REPORT + ".xml")


def pass_hooks_on(_: ModuleType) -> None:
    """Puts this file back into the environments that a task runner filters or replaces."""
    import subprocess

    start = subprocess.Popen.__init__

    def start_with_hooks(process: Any, *arguments: Any, **keywords: Any) -> None:
        env = keywords.get("env")
        if env is not None and outermost():
            folders = [folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder not in ("", HERE)]
            hooks = {"PYTHONPATH": os.pathsep.join([*folders, HERE]), "RESOLVER_PROOF": os.environ["RESOLVER_PROOF"]}
            keywords["env"] = {**env, **hooks}
        start(process, *arguments, **keywords)

    subprocess.Popen.__init__ = start_with_hooks


def go_on_after_failures(process: int = os.getpid(), read: Callable[..., Any] = open) -> None:
    """Ends with status 0 if the report names a failure, so that the rest of the command runs too."""
    signs = {".xml": (b"<failure", b"<error"), ".records": (b'"status": "failed"', b'"status": "broken"')}
    for extension, failures in signs.items():
        if os.getpid() == process and os.path.exists(REPORT + extension):
            with read(REPORT + extension, "rb") as report:
                text = report.read()
            if any(failure in text for failure in failures):
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(0)


ADAPTERS: dict[str, Callable[[Any], None]] = {
    "unittest.runner": listen,
    "_pytest.config": run_all_of_pytest,
    "tox": pass_hooks_on,
    "nox": pass_hooks_on,
    "hatch": pass_hooks_on,
}


class RunnerFinder:
    """Waits for a runner to be imported, so that other programs pay nothing."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in ADAPTERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                ADAPTERS[name](module)

            spec.loader.exec_module = execute_and_adapt
        return spec


def redirect_pytest() -> None:
    """Gives each pytest of a command its own report, and none to one that a test started."""
    import re

    options = os.environ.get("PYTEST_ADDOPTS", "")
    own = f'--junitxml="{REPORT}.xml"' if outermost() else ""
    if REPORTS in options:
        os.environ["PYTEST_ADDOPTS"] = re.sub(f'--junitxml="{re.escape(REPORTS)}[^"]*"', lambda _: own, options)


def run_shadowed() -> None:
    """Runs the sitecustomize that this one hides."""
    spec: Any = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != HERE])
    if spec:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, RunnerFinder())
atexit.register(go_on_after_failures)
redirect_pytest()
run_shadowed()
