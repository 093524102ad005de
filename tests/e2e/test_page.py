"""The status page and the report in Chromium, and the API under them."""

import contextlib
import json
import re
import socket
import subprocess
import urllib.parse

import jsonschema
from browsing import address_of, fetch
from harness import COPY_THE_EXAMPLE, LEAKY_RELU, LEAKY_RELU_OPERATOR, WAIT, finish, wait_until
from messages_server import Reply, serve
from playwright.sync_api import expect

HOSTILE = "</script><img src=x onerror=alert(1)>{{script}}"
NAME = '1_<img src=x>"|&'
WAITING = ["--rounds", "1", "--agent-command", WAIT]


def write_results(folder, rows):
    """A campaign on cards, of (status, message, speed-up) rows."""
    operators = [
        {"id": id, "name": f"{id}_Op", "level": 1, "status": status, "seconds": id, "ended_ms": 10**12 + id * 9000}
        | {"verdict": {"message": message, "speedup": speedup, "cases": {"passed": 1, "total": 1}}}
        for id, (status, message, speedup) in enumerate(rows, 1)
    ]
    passed = sum(row[0] == "PASSED" for row in rows)
    summary = {"total": len(rows), "passed": passed, "failed": len(rows) - passed}
    folder.mkdir()
    (folder / "results.json").write_text(json.dumps({"backend": "cann", "summary": summary, "operators": operators}))


def assert_as_documented(address):
    document = json.loads(fetch(address, "api/v1/openapi.json")[1])
    for path, methods in document["paths"].items():
        if "get" in methods and not path.endswith("/events") and "tags" not in methods["get"]:  # Those are rewards.
            route = path[1:].format(campaign=1, attempt=1) + "?" + urllib.parse.urlencode({"name": NAME, "leases": 1})
            status, body = fetch(address, route)
            ((kind, content),) = methods["get"]["responses"]["200"]["content"].items()
            assert status == 200, route
            value = json.loads(body) if kind == "application/json" else body
            jsonschema.validate(value, {**content["schema"], "components": document["components"]})
            assert fetch(address, route, token=False)[0] == (200 if "security" in methods["get"] else 401)


def test_a_night_is_watched_steered_and_reported(site, page):
    def model(request):
        if "the operator 1_" not in request.user_text:
            return Reply(calls=[("Bash", {"command": WAIT})]) if request.turn == 0 else Reply("I give up.")
        spoil = f"{COPY_THE_EXAMPLE}; echo '#error {HOSTILE}' >> kernel/leaky_relu.cpp; opsmith try"
        many = [("Glob", {"pattern": f"{number}.none"}) for number in range(1000)]  # More than one page of messages.
        return [
            Reply(HOSTILE, thinking="pondering " + HOSTILE, calls=[("Bash", {"command": spoil})]),
            Reply("Finished."),
            Reply(calls=[("Bash", {"command": f"{WAIT}; {COPY_THE_EXAMPLE}"})]),
            Reply(calls=many),
            Reply("Now it is right."),
        ][request.turn]

    operator = site.add_operator(NAME)
    site.add_operator("2_Leaky")
    address = address_of(site.serve("--http", "0"))
    page.goto(address)
    expect(page.get_by_text("No campaign is running.")).to_be_visible()
    with serve(model) as url:
        campaign = site.start(*site.run_flags("--ids", "1,2", "--rounds", "2", *site.model_flags(url)))
        page.get_by_role("link", name="1: out").click()
        for words in ("0 of 2 passed", "Nothing needs you.", "Emulator", "Scripted model", "Time left"):
            expect(page.locator("#summary").get_by_text(words)).to_be_in_viewport()
        expect(page.locator("#queue")).to_contain_text("Next: 2_Leaky")
        expect(page.locator("#providers")).to_contain_text("working")
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_role("alert")).to_contain_text("Paused")
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("alert")).to_have_count(0)

        page.locator("#operators").get_by_role("link", name=NAME).click()
        expect(page.locator("#rounds")).to_contain_text("COMPILE_ERROR")
        for part in ("#rounds", "#messages"):
            expect(page.locator(part)).to_contain_text(HOSTILE)
        expect(page.locator("#messages")).to_contain_text("pondering")
        expect(page.locator("#messages")).to_contain_text("touch waiting")
        site.release(NAME)
        expect(page.locator("del")).to_have_text(f"- #error {HOSTILE}")
        page.get_by_text("Now it is right.").scroll_into_view_if_needed()
        assert page.locator(".message").count() > 1000
        with page.expect_download() as download:
            page.get_by_text("Download solution").click()
        assert "kernel/leaky_relu.cpp" in [
            row["path"] for row in json.loads(download.value.path().read_text())["sources"]
        ]

        with page.expect_download() as download:
            page.get_by_text("Download folder").click()
        subprocess.run(["tar", "-xf", download.value.path(), "-C", site.folder], check=True)
        assert site.judge(operator, site.folder / NAME, *site.checks)["status"] == "PASSED"
        expect(page.locator("#kernel h2")).to_have_text("The kernel of round 2")
        kernel = page.locator("#kernel details", has_text="kernel/leaky_relu.cpp").last.locator("code")
        expect(kernel.locator(".live", has_text="__aicore__").first).to_be_visible()
        assert kernel.all_text_contents() == (LEAKY_RELU / "kernel/leaky_relu.cpp").read_text().splitlines()
        expect(page.locator(".round").first.locator(".try")).to_contain_text("Try 1 COMPILE_ERROR")
        expect(page.locator(".try")).to_have_count(1)
        expect(page.locator("#rounds .pipes").first).to_contain_text("mte2")
        page.locator(".timeline").get_by_role("img", name="mte3").locator("rect").first.click()
        expect(page.locator(".timeline .chosen")).to_contain_text(re.compile(r"kernel/tiles.h:\d+ DataCopyPad · "))

        page.go_back()
        expect(page.locator("#cards rect title").first).to_contain_text(NAME)
        assert_as_documented(address)
        metrics = fetch(address, "metrics", token=False)[1]
        assert 'opsmith_operators{campaign="1",state="passed"} 1\n' in metrics
        page.locator("#operators").get_by_role("link", name="2_Leaky").click()
        site.await_agent("2_Leaky")
        page.get_by_role("button", name="Cancel").click()
        assert (finish(campaign).returncode, site.statuses()) == (0, ["PASSED", "CANCELLED"])
        (site.workspace("2_Leaky") / "go").touch()
        page.get_by_role("button", name="Retry").click()
        expect(page.locator("#summary")).to_contain_text("NO_CANDIDATE")
        wait_until(lambda: site.status()["campaigns"][0]["state"] == "finished")

    site.call("serve", "--stop")
    expect(page.get_by_role("alert")).to_contain_text("Not connected")
    page.goto((site.output / "report.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("1 of 2 passed")
    expect(page.locator("#plots")).to_contain_text("NO_CANDIDATE")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Theme").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.get_by_role("button", name="中文").click()
    expect(page.locator("#summary")).to_contain_text("脚本模型")

    page.goto(address_of(site.start("serve", "--output", site.output)))
    page.get_by_role("link", name="2_Leaky").click()
    expect(page.locator("#messages")).to_contain_text("I give up.")
    expect(page.get_by_role("button", name="Retry").or_(page.get_by_text("Download solution"))).to_have_count(0)


def test_ten_thousand_operators_are_sorted_searched_and_plotted(site, page):
    broken = ("COMPILE_ERROR", "kernel/add.cpp:3:1: fatal error: no such toolkit", None)
    write_results(site.output, [broken if id % 3 == 0 else ("PASSED", "", 0.5 + id / 5000) for id in range(10_000)])
    page.goto(address_of(site.start("serve", "--output", site.output)))
    expect(page.get_by_role("alert")).to_contain_text("The same error: 3334 × COMPILE_ERROR")
    expect(page.locator("#plots svg")).to_have_count(2)
    for _ in range(2):
        page.get_by_role("button", name="Speed-up").click()
    expect(page.locator("#operators td").first).to_have_text("9999_Op")
    page.get_by_label("Search").fill("nothing like it")
    expect(page.get_by_text("No operator fits the search.")).to_be_visible()
    page.get_by_label("Search").fill("toolkit 777")
    page.locator("#operators td a").first.click()
    expect(page.locator("#operators")).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("button", name="Speed-up ↓")).to_be_visible()
    expect(page.get_by_role("button", name="Time")).to_be_visible()
    assert page.locator("#operators .scrolls").evaluate("(box) => box.scrollWidth <= box.clientWidth")
    expect(page.locator("#operators td a")).to_have_count(sum("777" in str(id) for id in range(1, 10_001, 3)))
    page.evaluate("location.hash = 'from=20000'")
    expect(page.locator("#operators")).to_contain_text("1–100 of 10000")


def test_estimates_are_shown_beside_their_floors_and_never_as_speed_ups(site, page):
    for folder, times in (("a", (80, 50, 50)), ("b", (20, 60, 900))):
        write_results(site.folder / folder, [("PASSED", "", None)] * 3)
        file = site.folder / folder / "results.json"
        results = {**json.loads(file.read_text()), "backend": "emulator"}
        results["operators"][1]["given_kernel"] = "kept"
        for row, time in zip(results["operators"], times):
            figures = {"microseconds": time, "floor_microseconds": 10}
            case = {"case": 1, "cores": 8, "msprof_ratios": {}, "sampled": False, **figures}
            row["verdict"]["estimate"] = {**figures, "bound": "mte2", "advice": [HOSTILE], "cases": [case], "lines": []}
        file.write_text(json.dumps(results))
    done = site.call("report", "a", "b", "--json", "--html", "both.html")
    changes = [change["kind"] for change in json.loads(done.stdout)["changes"]]
    assert (done.returncode, changes) == (0, ["estimated_faster", "estimated_slower"])
    page.goto((site.folder / "both.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("1 of the passes started from a given kernel; an agent improved 0")
    expect(page.locator("#plots svg")).to_have_count(2)
    expect(page.get_by_text("Speed-up")).to_have_count(0)
    for _ in range(2):
        page.get_by_role("button", name="Estimate").click()
    expect(page.locator("#operators tr").nth(1)).to_contain_text("900.0 µsfloor 10.0 µs")
    expect(page.locator("#operators tr").nth(2)).to_contain_text("as given")
    page.get_by_role("link", name="3_Op").click()
    for words in ("Bound by mte2", HOSTILE):
        expect(page.locator("#summary")).to_contain_text(words)


def test_a_timeline_is_the_start_of_the_trace_and_skipped_cases_are_listed(site, page):
    sizes = LEAKY_RELU_OPERATOR.replace("(torch.float32, torch.float16, torch.bfloat16)", "[torch.float16]")
    operator = site.add_operator("1_Leaky", sizes.replace("(64, 20001)", "(64, 2**21, 2**24)"))
    site.run("--ids", "1", "--rounds", "1", "--max-case-mib", "16", "--agent-command", COPY_THE_EXAMPLE)
    assert "timeline" not in site.results()["1_Leaky"]["verdict"]["estimate"]
    address = address_of(site.start("serve", "--output", site.output))
    (attempt,) = json.loads(fetch(address, "api/v1/campaigns/1/operator?name=1_Leaky")[1])["attempts"]
    timeline = attempt["rounds"][0]["verdict"]["estimate"]["timeline"]
    (core,) = timeline["cores"]
    assert (timeline["case"], core["is_whole"], len(core["calls"])) == (2, False, 128)

    site.call("profile", operator, "--solution", LEAKY_RELU, "--backend", "emulator", "--case", 2, "--trace", "t.json")
    events = [event for event in json.loads((site.folder / "t.json").read_text())["traceEvents"] if event["ph"] == "X"]
    assert [(call["line"], call["call"], call["start"]) for call in core["calls"]] == [
        (event["args"]["code"], event["name"], event["ts"]) for event in events[:128]
    ]

    page.goto(address + "#campaign=1&operator=1_Leaky")
    expect(page.locator(".timeline")).to_contain_text("its first 128 calls")
    expect(page.locator(".timeline rect")).to_have_count(128)
    expect(page.locator("#rounds")).to_contain_text("Cases: 2 passed, 0 failed and 1 skipped, of 3.")
    page.get_by_text("Skipped cases (1)").click()
    expect(page.locator("tr", has=page.locator("[data-label=Reason]"))).to_contain_text(
        re.compile("^3.*--max-case-mib is 16")
    )


def test_the_diff_of_any_two_files_gives_both_back(site, page):
    write_results(site.output, [("PASSED", "", None)])
    site.call("report", site.output)
    page.goto((site.output / "report.html").as_uri())
    assert page.evaluate("""() => {
        let seed = 1;
        const dice = (sides) => (seed = (seed * 48271) % 2147483647) % sides;
        const file = (length) => Array.from({ length }, () => String(dice(4)));
        return [...Array(300).fill(12), 2500].every((most) => {
            const [before, after] = [file(most - dice(13)), file(most - dice(13))];
            const lines = diffLines(before, after);
            const without = (mark) => lines.filter((line) => line[0] !== mark).map((line) => line[1]);
            return `${without("+")}` === `${before}` && `${without("-")}` === `${after}`;
        });
    }""")


def test_strangers_other_sites_and_slow_viewers_get_nothing_and_delay_nothing(site):
    site.add_operators(1)
    campaign = site.start(*site.run_flags("--ids", "1", "--http", "0", *WAITING))
    address = address_of(campaign)
    port = urllib.parse.urlsplit(address).port
    site.await_agent("1_Leaky")
    assert f"cannot listen on port {port}" in site.run("--ids", "1", "--http", port, *WAITING).stderr
    number = json.loads(fetch(address, "api/v1/campaigns", token=False)[1])["campaigns"][0]["id"]
    cancel = f"api/v1/campaigns/{number}/cancel"
    assert fetch(address, cancel, token=False, method="POST")[0] == 401
    assert fetch(address, cancel, method="POST", Origin="http://other.example")[0] == 403
    assert fetch(address, cancel + "?operators=", method="POST")[0] == 400
    assert fetch(address, "", Host="rebound.example")[0] == 403
    assert fetch(address, "api/v1/campaigns?limit=10001")[0] == 400
    assert fetch(address, "api/v1/campaigns/0")[0] == 404

    with contextlib.ExitStack() as viewers:

        def viewer(opening):
            connection = viewers.enter_context(socket.create_connection(("127.0.0.1", port)))
            connection.sendall(opening)
            return connection

        with contextlib.suppress(ConnectionError):
            assert b" 200 " not in viewer(b"GET / HTTP/1.1\r\nHost: localhost\r\n" + b"A: b\r\n" * 9000 + b"\r\n").recv(
                99
            )
        answers = [viewer(b"GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(12) for _ in range(25)]
        assert answers == [b"HTTP/1.1 200"] * 24 + [b"HTTP/1.1 503"]
        assert fetch(address, "healthz") == (200, "ok\n")
        for _ in range(100):
            viewer(b"GET / HT")
        site.release("1_Leaky")
        assert (finish(campaign).returncode, site.statuses()) == (0, ["NO_CANDIDATE"])


def test_another_address_needs_the_token_for_everything(site):
    write_results(site.output, [("PASSED", "", None)])
    site.environment["OPSMITH_HTTP_TOKEN"] = "a-token-of-my-own"
    address = address_of(site.start("serve", "--output", site.output, "--http", "127.0.0.2:0"))
    assert re.fullmatch(r"http://127.0.0.2:\d+/\?token=a-token-of-my-own", address)
    assert [fetch(address, route, token=False)[0] for route in ("", "metrics", "healthz")] == [401, 401, 200]
    assert fetch(address, "metrics", token=False, Authorization="Bearer a-token-of-my-own")[0] == 200


def test_a_comparison_names_each_change_and_fails_on_a_regression(site, page):
    def passed(speedup):
        return ("PASSED", "", speedup)

    failed = ("CRASH", "", None)
    write_results(site.folder / "a", [passed(1), passed(1), passed(1), passed(1), failed, passed(1)])
    write_results(site.folder / "b", [passed(0.96), passed(0.9), passed(1.1), failed, passed(1)])
    done = site.call("report", "a", "b", "--json", "--html", "both.html")
    changes = [change["kind"] for change in json.loads(done.stdout)["changes"]]
    assert (done.returncode, changes) == (2, ["slower", "faster", "regressed", "fixed", "missing"])
    page.goto((site.folder / "both.html").as_uri())
    expect(page.locator("#comparison tr")).to_have_count(6)

    write_results(site.folder / "c", [passed(None), ("INFRA_ERROR", "", None)])
    outage = site.call("report", "a", "c")
    assert (outage.returncode, re.findall(r"(?m)^un\w+", outage.stdout)) == (3, ["untimed", "undecided"])
    same = site.call("report", "a", "--baseline", "a/results.json")
    assert (same.returncode, "0 regressions among the 6 operators" in same.stdout) == (0, True)
    (site.folder / "a/results.json").write_text("[]")
    assert "is not the results.json of a campaign" in site.call("report", "a", "b").stderr
