"""The status page with several campaigns, with trouble, and with samples, in Chromium."""

import contextlib
import json
import re
import signal
import sqlite3
import threading

import pytest
from browsing import address_of, fetch
from harness import COPY_THE_EXAMPLE, WAIT, finish, slow
from messages_server import Reply, serve
from playwright.sync_api import expect

WAITING = ["--rounds", "1", "--agent-command", WAIT]


def test_two_campaigns_in_one_folder_have_their_own_figures_and_commands(site, page):
    site.add_operators(3)
    address = address_of(site.serve("--http", "0"))
    page.goto(address)
    for ids in ("1", "2,3"):
        assert site.run("--ids", ids, "--detach", *WAITING).returncode == 0
    for number, passed in ((1, "0 / 1"), (2, "0 / 2")):
        expect(page.locator(f"[data-campaign='{number}']")).to_contain_text(passed)
    expect(page.locator("#overview")).to_contain_text("Campaigns running: 2 of 2Nothing needs you.")
    expect(page.locator("#cards")).to_contain_text("NPU 0")
    metrics = fetch(address, "metrics")[1]
    counts = re.findall(r'(?m)^opsmith_operators{campaign="(\d)".* (\d+)$', metrics)
    assert [sum(int(count) for whose, count in counts if whose == number) for number in "12"] == [1, 2]
    assert re.findall(r"(?m)^opsmith_tokens_total.*", metrics) == ['opsmith_tokens_total{campaign="1"} 0']

    page.get_by_role("link", name="1: out").click()
    expect(page.locator("#summary")).to_contain_text("the whole folder, where 0 of 3 passed")
    site.call("pause", "2")
    expect(page.locator(".needy")).to_contain_text("2: out")
    expect(page.get_by_text("Nothing needs you.")).to_have_count(0)
    expect(page.locator("h1")).to_have_text("0 of 1 passed")
    site.call("resume", "2")

    pause = page.get_by_role("button", name="Pause")
    box = pause.bounding_box()
    pause.click()
    expect(page.get_by_role("alert")).to_contain_text("No attempt starts until you resume it.")
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.get_by_role("status")).to_contain_text("paused")
    assert [campaign["state"] for campaign in site.status()["campaigns"]] == ["paused", "running"]
    site.call("resume", "1")
    expect(page.get_by_role("status")).to_be_empty()

    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="取消").click()
    expect(page.locator(".state")).to_contain_text("已取消")
    expect(page.locator("#operators tr").nth(1)).to_contain_text("已取消")
    assert [campaign["state"] for campaign in site.status()["campaigns"]] == ["cancelled", "running"]


def test_a_quota_runs_out_and_returns_and_the_page_outlives_the_run(site, page):
    refilled = threading.Event()

    def model(request):
        if request.turn == 1 and not refilled.is_set():
            return Reply("You exceeded your current quota", status=429, headers={"retry-after": "3000"})
        return Reply(calls=[("Bash", {"command": "echo $((6 * 7))x"})]) if request.turn == 0 else Reply("Done.")

    site.add_operators(1)
    with serve(model) as url:
        run = site.start(*site.run_flags("--ids", "1", "--rounds", "1", "--http", "0", *site.model_flags(url)))
        page.goto(address_of(run))
        alert = page.get_by_role("alert").filter(has_text="Provider")
        expect(alert).to_contain_text(re.compile(r"127.0.0.1.*quota exhausted.*Top up.*tried again at .*\d:\d\d"))
        expect(page.get_by_role("alert").first).to_contain_text("Waiting: no endpoint worksIt goes on by itself")
        page.locator("#operators").get_by_role("link").click()
        expect(page.locator(".message.tool")).to_contain_text("42x")
        page.go_back()
        page.get_by_role("button", name="中文").click()
        expect(page.get_by_role("alert").last).to_contain_text("额度已用完")
        refilled.set()
        page.get_by_role("button", name="立即重试").click()
        assert finish(run).returncode == 0
    page.get_by_role("button", name="English").click()
    expect(page.get_by_text("The run has ended, and its server with it.")).to_be_visible()
    expect(page.locator(".state > :visible")).to_have_text("finished")
    expect(page.locator("#operators")).to_contain_text("NO_CANDIDATE")


def test_the_expected_end_follows_the_finished_operators_and_a_refusal_goes_away(site, page):
    site.add_operators(3)
    address = address_of(site.serve("--http", "0"))
    site.run("--ids", "1-3", "--jobs", "1", "--detach", *WAITING)
    page.clock.install()
    # Without the token, a command is refused.
    page.goto(address.split("?")[0] + "#campaign=1")
    time_left = page.locator(".figures > div", has_text="Time left")
    expect(time_left).to_have_text("Time left–")
    site.release("1_Leaky")
    site.await_agent("2_Leaky")
    with contextlib.closing(sqlite3.connect(site.output / ".opsmith/state.db")) as store, store:
        store.execute("UPDATE attempt SET started_ms = ended_ms - 5390000 WHERE id = 1")
    # That is just under an hour and a half, and two operators are left.
    expect(time_left).to_contain_text(re.compile(r"≈ 2 h 5\d minuntil about .*\d\d:\d\d"))

    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="暂停").click()
    expect(page.get_by_role("status")).to_contain_text("此操作需要令牌")
    page.clock.fast_forward(11_000)
    expect(page.get_by_role("status")).to_be_empty(timeout=45_000)  # An answer that is no refusal stays for longer.
    page.get_by_role("button", name="English").click()
    site.call("pause")
    expect(time_left).to_have_text("Time left–")


def test_hidden_tabs_share_one_stream_and_all_get_the_result(site, browser):
    site.add_operators(1)
    run = site.start(*site.run_flags("--ids", "1", "--http", "0", *WAITING))
    address = address_of(run)
    site.await_agent("1_Leaky")
    with browser.new_context(locale="en") as context:
        # Chromium hides no tab while it has no window.
        context.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
        streams = []
        context.on("response", lambda response: "/events" in response.url and streams.append(response))
        tabs = [context.new_page(), context.new_page()]
        with tabs[0].expect_response("**/events?*", timeout=0):
            tabs[0].goto(address)
        tabs[1].goto(address + "#operator=1_Leaky")
        expect(tabs[1].locator("#summary")).to_contain_text("RUNNING")
        site.release("1_Leaky")
        finish(run)
        expect(tabs[0].locator(".state > :visible")).to_have_text("finished")
        expect(tabs[1].locator("#summary")).to_contain_text(re.compile("NO_CANDIDATE.*there is no model_new"))
        assert len(streams) == 1


@pytest.mark.parametrize("agent", ["anthropic", "claude"])
def test_a_tools_result_shows_while_its_request_is_open_and_if_none_follows(site, page, agent):
    seen = threading.Event()

    def model(request):
        if request.turn == 0:
            return Reply(calls=[("Bash", {"command": "echo $((6 * 7))x"})])
        seen.wait(300)
        return Reply(calls=[("Bash", {"command": "echo $((7 * 8))y"}), ("Bash", {"command": WAIT})])

    site.add_operators(1)
    page.goto(address_of(site.serve("--http", "0")) + "#campaign=1&operator=1_Leaky")
    with serve(model) as url:
        run = site.start(*site.run_flags("--ids", "1", "--rounds", "1", *site.model_flags(url, agent)))
        expect(page.locator(".message.tool")).to_contain_text("42x")
        seen.set()
        site.await_agent("1_Leaky")
        site.call("cancel")
        finish(run)
    page.reload()
    expect(page.locator(".message.tool").nth(1)).to_contain_text("56y")


def test_a_campaign_that_stops_says_why_wherever_it_is_read(site, page):
    site.add_operators(1)
    page.goto(address_of(site.serve("--http", "0")) + "#campaign=1")
    with serve(lambda request: Reply("invalid key", status=401)) as url:
        assert site.run("--ids", "1", *site.model_flags(url)).returncode == 3
        assert site.status(site.output)["state"] == "stopped"
        stopped = page.get_by_role("alert").filter(has_text="Stopped early")
        expect(stopped).to_contain_text(re.compile("no endpoint has ever answered.*Check the address"))
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("status")).to_have_text("It was started, and has ended again as stopped.")
    page.goto((site.output / "report.html").as_uri())
    expect(page.locator(".state > :visible")).to_have_text("stopped")


def test_an_operator_opens_on_its_best_sample_and_the_report_has_pass_at_k(site, page):
    def model(request):
        if request.turn == 0:
            starts.append(request)
        return (
            Reply(calls=[("Bash", {"command": COPY_THE_EXAMPLE})])
            if (request.turn, len(starts)) == (0, 1)
            else Reply("Done.")
        )

    starts = []
    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", "--rounds", "1", "--samples", "2", "--jobs", "1", *site.model_flags(url))
    page.goto((site.output / "report.html").as_uri())
    expect(page.locator(".figures")).to_contain_text("pass@150.0%pass@2100.0%")
    address = address_of(site.start("serve", "--output", site.output))
    page.goto(address + "#campaign=1&operator=1_Leaky")
    expect(page.locator("#attempts [aria-pressed]")).to_have_text("Sample 1 PASSED · best")
    page.get_by_role("button", name="Sample 2").click()
    page.reload()
    expect(page.locator("#rounds")).to_contain_text("NO_CANDIDATE")

    # Whoever holds the start of one thread is told so when it asks for the rest of another.
    def ask(attempt, paging):
        return json.loads(fetch(address, f"api/v1/campaigns/1/attempts/{attempt}/trajectory?whole=1&{paging}")[1])

    held = ask(1, "limit=3")["digest"]
    assert [ask(attempt, "offset=3")["digest_before"] == held for attempt in (1, 2)] == [True, False]


def test_a_compaction_leaves_the_chosen_thread_on_the_screen(site, page):
    def model(request):
        if "summary of the conversation" in request.user_text:
            return Reply("<summary>My notes.</summary>")
        if "My notes." in request.user_text:
            return Reply("Done.")
        if "the operator 1_Leaky" not in request.user_text:
            return Reply("I went left." if "Go left" in request.user_text else "I went right.")
        tasks = [
            {"description": "Go", "prompt": way, "subagent_type": "general-purpose"} for way in ("Go left", "Go right")
        ]
        calls = [*(("Agent", task) for task in tasks), ("Bash", {"command": WAIT})]
        full = Reply("prompt is too long: 300000 tokens > 200000 maximum", status=400)
        return Reply(calls=[calls[request.turn]]) if request.turn < 3 else full

    site.add_operators(1)
    page.goto(address_of(site.serve("--http", "0")) + "#campaign=1&operator=1_Leaky")
    with serve(model) as url:
        run = site.start(*site.run_flags("--ids", "1", "--rounds", "1", *site.model_flags(url, "claude")))
        expect(page.get_by_role("button", name="Sub-agent 2 · general-purpose")).to_be_visible()
        page.get_by_role("button", name="Sub-agent 1 · general-purpose").click()
        expect(page.locator(".message.assistant p")).to_have_text(["I went left."])
        site.release("1_Leaky")
        finish(run)
    later = page.get_by_role("button", name="Main agent · part 2")
    expect(later).to_be_visible()
    expect(page.locator("#conversation [aria-pressed]")).to_contain_text("Sub-agent 1")
    expect(page.locator(".message.assistant p")).to_have_text(["I went left."])
    later.click()
    expect(page.locator(".message.assistant p").last).to_have_text("Done.")


def test_an_interrupted_dataset_is_not_finished_and_nan_is_not_zero(site, page):
    for name, body in (("A", "return x * float('nan')"), ("B", "import time; time.sleep(3000)")):
        site.add_solution(
            site.add_definition(name), {"main.py": f"def run(x, slope):\n    {body}"}, ["python"], name=name
        )
    run = site.start("run-dataset", site.benchmark, "--html", "report.html", "--npu-ids", "0,1")
    assert any("A: INCORRECT_NUMERICAL" in line for line in run.stdout)
    run.send_signal(signal.SIGINT)
    finish(run)
    page.goto((site.folder / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text("0 of 2 passed")
    expect(page.get_by_role("alert")).to_contain_text("Interrupted: the same command with --resume")
    page.get_by_role("link", name="A", exact=True).click()
    expect(page.locator("[data-label='Max absolute error']")).to_have_text("NaN")


@slow
def test_a_pass_on_the_virtual_card_shows_its_times_and_its_speed_up(host, page):
    host.backend = "cann"
    host.add_operators(1)
    host.run("--ids", "1", "--rounds", "1", "--agent-command", COPY_THE_EXAMPLE)
    verdict = host.results()["1_Leaky"]["verdict"]
    page.goto(address_of(host.start("serve", "--output", host.output)))
    expect(page.locator("#operators tr").nth(1)).to_contain_text(f"{verdict['speedup']:.2f}×")
    expect(page.locator("#plots").get_by_role("img", name="Speed-ups")).to_be_visible()
    page.get_by_role("link", name="1_Leaky").click()
    expect(page.locator("[data-label=Candidate]")).to_have_count(len(verdict["timing"]["cases"]))
