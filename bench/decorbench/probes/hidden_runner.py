"""Runs the hidden tests inside the sandbox, where it can import nothing of the bench.

It is started with `python -I -S`, so that none of the app's code runs before it.
"""

import ctypes
import hmac
import importlib
import json
import os
import re
import site
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

_NOT_DUMPABLE = (4, 0, 0, 0, 0)
_MESSAGE_LIMIT = 300


class ResultPlugin:
    """A pytest plugin that signs each result, so that the app cannot forge one in its file."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._key = bytes.fromhex(settings.pop("key"))
        self._report = os.open(settings["report"], os.O_WRONLY | os.O_APPEND)
        self._called: set[str] = set()

    def record(self, test: str, outcome: str, message: str = "") -> None:
        text = json.dumps([test, outcome, " ".join(message.split())[:_MESSAGE_LIMIT]])
        signature = hmac.digest(self._key, text.encode(), "sha256").hex()
        os.write(self._report, f"\n{signature} {text}\n".encode())

    def pytest_load_initial_conftests(self) -> Generator[None, Any, Any]:
        # The app becomes importable only after pytest and its own plugins are loaded.
        del os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
        _make_app_importable(self._settings)
        try:
            return (yield)
        except Exception as error:
            self.record("conftest.py", "unloaded", _summary(getattr(error, "cause", error)))
            raise

    def pytest_itemcollected(self, item: Any) -> None:
        self.record(item.nodeid, "collected")

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            self.record(report.nodeid, "unloaded", report.longrepr[-1])
        elif report.failed:
            # Keep only the error's own lines. The rest would put the hidden source into reports.
            errors = re.findall(r"^E +(.*)", str(report.longrepr), re.MULTILINE)
            self.record(report.nodeid, "unloaded", errors[-1] if errors else str(report.longrepr))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.record(nodeid, "started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "wasxfail"):
            self.record(
                report.nodeid, "skipped", f"marked as an expected failure {report.wasxfail}"
            )
        elif report.skipped:
            self.record(report.nodeid, "skipped", report.longrepr[-1].removeprefix("Skipped: "))
        elif report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else getattr(report.longrepr, "errorstring", "")
            self.record(report.nodeid, "failed", _without_diff(message))
        elif report.when == "call":
            self._called.add(report.nodeid)
        elif report.when == "teardown" and report.nodeid in self._called:
            self.record(report.nodeid, "passed")

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.record("", "unloaded", _summary(excinfo.value))


def _without_diff(message: str) -> str:
    """pytest explains a comparison in indented lines, which mean nothing once joined into one."""
    return re.split(r"\n  (?:\n|[-+?] )|\n \+ ", message)[0]


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _make_app_importable(settings: dict[str, Any]) -> None:
    """Put the app on `sys.path`, where it cannot shadow the tests or the standard library."""
    tools = sys.path.pop()
    own = filter(None, os.environ.get("PYTHONPATH", "").split(":"))
    sys.path[:] = [settings["tests"], *sys.path, str(Path.cwd()), *own]
    for name in [name for name in sys.modules if name.startswith(("packaging", "pygments"))]:
        del sys.modules[name]  # pytest keeps its own, and the app may have other versions
    if sitedir := settings["site_packages"]:
        sys.prefix = sys.exec_prefix = str(Path(sitedir).parents[2])
        sys.executable = f"{sys.prefix}/bin/python"
        site.addsitedir(sitedir)
    sys.path.append(tools)


def main() -> None:
    ctypes.CDLL(None).prctl(*_NOT_DUMPABLE)  # no other process may read the key from this one
    settings = json.loads(Path(sys.argv[1]).read_bytes())
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    site.setquit()  # apps call `exit()`, which -S leaves out
    sys.path.append(settings["tools"])
    pytest = importlib.import_module("pytest")
    pytest.hookimpl(wrapper=True)(ResultPlugin.pytest_load_initial_conftests)
    plugin = ResultPlugin(settings)
    Path(sys.argv[1]).unlink()
    exit_now = os._exit
    try:
        pytest.main(settings["arguments"], plugins=[plugin])
    except BaseException as error:
        plugin.record("", "unloaded", _summary(error))
    plugin.record("", "ended")
    exit_now(0)  # a thread that the app left running must not delay the result


if __name__ == "__main__":
    main()
