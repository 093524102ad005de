"""The page in Chromium with 10,000 operators, beside one with 100. The target is a first screen within 1 s.

It needs Playwright: run it with build/tools/python on PYTHONPATH.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sqlite3
import statistics
import time
from pathlib import Path

from campaigns import scratch_user
from playwright.sync_api import Browser, sync_playwright


def repeat_first_operator(store: Path, operators: int) -> None:
    """Fills the store as if that many operators had ended like its only one."""
    name = "n || '_Leaky'"
    changes = {
        "operator": {"name": name, "id": "n"},
        "attempt": {"id": "n", "operator": name},
        "round": {"attempt": "n"},
        "sample": {"operator": name, "result": "n"},
    }
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {operators})"
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        for table, changed in changes.items():
            columns = [changed.get(row[1], row[1]) for row in database.execute(f"PRAGMA table_info({table})")]
            database.execute(f"INSERT INTO {table} {numbers} SELECT {', '.join(columns)} FROM {table}, numbers")


def cpu_ms(pid: int) -> float:
    user_ticks, system_ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return 1000 * (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def times_ms(browser: Browser, operators: int) -> tuple[float, float, float]:
    """To the first screen and to the table, from a server that has yet to read the results, and its CPU time."""
    with scratch_user(1) as user:
        assert user.run("--ids", 1, "--rounds", 1, "--agent-command", "true").wait() == 0
        repeat_first_operator(user.folder / "out/.opsmith/state.db", operators)
        server = user.start("serve", "--output", "out", piped=True)
        assert server.stdout is not None
        address, page = server.stdout.readline().split()[-1], browser.new_page()
        start, cpu_start = time.perf_counter(), cpu_ms(server.pid)
        page.goto(address, wait_until="commit")
        times = []
        for selector in ("#summary h1", "#operators td"):
            page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
            times.append(1000 * (time.perf_counter() - start))
        page.close()
        return times[0], times[1], cpu_ms(server.pid) - cpu_start


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for operators in (100, 10_000):
            first, table, cpu = map(statistics.median, zip(*(times_ms(browser, operators) for _ in range(5))))
            print(f"{operators} operators: first screen {first:.0f} ms, table {table:.0f} ms, server CPU {cpu:.0f} ms")


if __name__ == "__main__":
    main()
