"""The page in Chromium with 10,000 operators, beside one with 100. The target is a first screen within 1 s.

It needs Playwright: run it with build/tools/python on PYTHONPATH.
"""

from __future__ import annotations

import json
import shutil
import statistics
import time

from campaigns import scratch_user
from playwright.sync_api import Browser, sync_playwright


def times_ms(browser: Browser, operators: int) -> tuple[float, float]:
    """To the first screen and to the operators' table, from a server that has yet to read the results."""
    with scratch_user(1) as user:
        assert user.run("--ids", 1, "--rounds", 1, "--agent-command", "true").wait() == 0
        file = user.folder / "out/results.json"
        results = json.loads(file.read_text())
        results["operators"] = [{**results["operators"][0], "id": id, "name": f"{id}_Leaky"} for id in range(operators)]
        file.write_text(json.dumps(results))
        shutil.rmtree(user.folder / "out/.opsmith")  # So that the server reads the file.
        server = user.start("serve", "--output", "out", piped=True)
        assert server.stdout is not None
        address, page = server.stdout.readline().split()[-1], browser.new_page()
        start = time.perf_counter()
        page.goto(address, wait_until="commit")
        times = []
        for selector in ("#summary h1", "#operators td"):
            page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
            times.append(1000 * (time.perf_counter() - start))
        page.close()
        return times[0], times[1]


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for operators in (100, 10_000):
            first, table = map(statistics.median, zip(*(times_ms(browser, operators) for _ in range(5))))
            print(f"{operators} operators: first screen {first:.0f} ms, table {table:.0f} ms")


if __name__ == "__main__":
    main()
