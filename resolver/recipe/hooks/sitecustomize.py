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


def listen(result_class: Any) -> None:
    """Records the results that reach unittest's text runner."""
    import json
    import traceback

    real_open, dumps = open, json.dumps  # tests may replace them
    reporting: list[tuple[Any, str]] = []

    def start(result: Any) -> None:
        if not reporting and outermost():
            reporting.append((result, os.environ.pop("RESOLVER_PROOF")))
            result.failfast = False

    def stop(result: Any) -> None:
        if reporting and reporting[0][0] is result:
            os.environ["RESOLVER_PROOF"] = reporting.pop()[1]

    def recorder(method: str, status: str) -> Callable[..., None]:
        def record(result: Any, test: Any, *details: Any) -> None:
            error = details[-1] if details else None
            if not reporting or reporting[0][0] is not result or (method == "addSubTest" and error is None):
                return
            output = "".join(traceback.format_exception(*error)) if isinstance(error, tuple) else ""
            unstarted = status == "failed" and type(test).__name__ in ("_FailedTest", "_ErrorHolder")
            line = {"titles": [test.id()], "status": "broken" if unstarted else status, "output": output[-20000:]}
            with real_open(REPORT + ".records", "a", encoding="ascii") as report:
                report.write(dumps(line) + "\n")

        return record

    def precede(method: str, first: Callable[..., None]) -> None:
        original = getattr(result_class, method)

        def both(*arguments: Any, **keywords: Any) -> Any:
            first(*arguments, *keywords.values())
            return original(*arguments, **keywords)

        setattr(result_class, method, both)

    precede("startTestRun", start)
    precede("stopTestRun", stop)
    for method, status in STATUSES.items():
        precede(method, recorder(method, status))


def run_all_of_pytest(config_class: Any) -> None:
    """Keeps pytest from stopping at a failure, whatever its options say."""
    parse = config_class.parse

    def parse_and_go_on(config: Any, *arguments: Any, **keywords: Any) -> None:
        parse(config, *arguments, **keywords)
        if outermost():
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True

    config_class.parse = parse_and_go_on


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


class RunnerFinder:
    """Waits for a runner to be imported, so that other programs pay nothing."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in ("unittest.runner", "_pytest.config") else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                if name == "unittest.runner":
                    listen(module.TextTestResult)
                else:
                    run_all_of_pytest(module.Config)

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
