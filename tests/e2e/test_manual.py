"""The manual's commands, run as they stand against a scripted model, and its links and flags."""

import contextlib
import re
import shutil
import socket

import pytest
from conftest import new_site
from earlier_work import run_claude_code, write_proxy_database
from harness import BUILD, CLAUDE, COPY_THE_EXAMPLE, EXAMPLES, KEY, LEAKY_RELU, LEAKY_RELU_OPERATOR, ROOT
from messages_server import Reply, serve
from slurm import new_cluster

PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]}
# These build, test or package the project. `console` blocks install it, and are not run either.
NOT_RUN = re.compile(r"scripts/\w+\.sh")
# A page that names a path in one of these must keep up with the source tree.
FOLDERS = "agents|base|bench|config|daemon|examples|packaging|sandbox|scripts|skills|tests|trajectories"


def commands_of(page):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", PAGES[page], re.S | re.M))
    lines = [re.sub(r"\s+# .*", "", line) for line in blocks.replace("\\\n", "").splitlines()]
    return [line for line in lines if line]


def runnable(page):
    return [line for line in commands_of(page) if not NOT_RUN.match(line)]


def writing(solution):
    folder = EXAMPLES / "solutions" / solution
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
    return [("Write", {"file_path": name, "content": text}) for name, text in files.items()]


def model(request):
    """Solves only the operators whose results a page goes on to use."""
    answers = {"1_Leaky": [("Bash", {"command": COPY_THE_EXAMPLE})], "2_Silu": writing("2_Silu")}
    calls = [call for name, calls in answers.items() if name in request.user_text for call in calls]
    return Reply(calls=calls) if calls and request.turn == 0 else Reply("OK")


@pytest.fixture(scope="module")
def provider():
    with serve(model) as url:
        yield url


def move_in(site, url):
    """A user with a checkout, two benchmarks and a provider."""
    for name in ("examples", "sandbox"):
        (site.folder / name).symlink_to(ROOT / name)
    (site.folder / "build").mkdir()
    for name in ("opsmith", "lib"):
        (site.folder / "build" / name).symlink_to(BUILD / name)
    site.benchmark = site.folder / "NPUKernelBench"
    site.add_operator("1_Leaky")
    site.benchmark = site.folder / "data/kernel_generator"
    source = "import torch\ndef run(x, slope):\n    return torch.where(x > 0, x, x * slope)"
    for name, level in (("GELU", 1), ("Add", 1), ("Norm", 2)):
        site.add_solution(site.add_definition(name, level=level), {"main.py": source}, ["pytorch"])
    site.add_solution(site.folder, {"main.py": source}, ["pytorch"])
    (site.folder / "opsmith.toml").write_text(f'[[endpoint]]\nurl = "{url}"\nprotocol = "openai"\nmodel = "scripted"')
    site.environment.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY=KEY, ANTHROPIC_MODEL="scripted")
    site.environment.update(PATH=f"{BUILD}:{CLAUDE.parent}:/usr/bin:/bin", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    site.program = "bash"


def add_campaigns(site, output, *copies):
    flags = f"--benchmark-dir NPUKernelBench --level 1 --ids 1 --agent anthropic --model older --output {output}"
    assert site.call("-c", f"opsmith run {flags} --checks benchmark --strict").returncode == 0
    for name in copies:
        shutil.copytree(site.folder / output, site.folder / name)


def add_example_output(site):
    """One operator of the four, with the quicker checks."""
    flags = "--benchmark-dir examples/benchmark --level 1 --ids 2 --agent anthropic --checks benchmark --strict"
    assert site.call("-c", f"opsmith run {flags} --output build/example-output").returncode == 0


def add_sets(site):
    assert site.call("-c", "opsmith export out --format shards --to set").returncode == 0
    shutil.copytree(site.folder / "set", site.folder / "old_set")
    shutil.copy(next((site.folder / "set").rglob("*.zst")), site.folder / "more.jsonl.zst")


def add_old_work(site):
    home = site.folder / "home"
    traces = site.folder / "cc_traces/batch_20260613_080000"
    traces.mkdir(parents=True)
    write_proxy_database(traces / "1_Leaky.db", run_claude_code(home))
    next(home.glob(".claude/projects/*")).rename(home / ".claude/projects/-work-agent")
    shutil.copytree(LEAKY_RELU, site.folder / "old_output/1_Leaky")
    report = f"- benchmark: {site.folder}/NPUKernelBench\n- level: 1\n\n| 1 | 1_Leaky.py | ✅ 成功 | 9 |\n"
    (site.folder / "old_output/batch_report.md").write_text(report)


def add_logs(site):
    (site.folder / "plog").mkdir()
    for name in ("build.log", "plog/1.log"):
        (site.folder / name).write_text("add.cpp:3:1: error: use of undeclared identifier 'Addd'\n")


def add_program(site):
    (site.folder / "main.cpp").write_text("#include <acl/acl.h>\nint main() { return aclInit(nullptr); }\n")


def add_checkouts(site):
    operators = (
        "AscendOpGenAgent/benchmarks/KernelBench/level1/19_ReLU.py",
        "MultiKernelBench/reference/activation/relu.py",
        "ascendc-rl-datasets/CANN_Ops/src/cannops_level1_0_Abs.py",
    )
    for name, text in {**dict.fromkeys(operators, LEAKY_RELU_OPERATOR), "run0/relu.txt": "No."}.items():
        (site.folder / name).parent.mkdir(parents=True)
        (site.folder / name).write_text(text)


WHAT_A_PAGE_STARTS_FROM = {
    "docs/benchmarks.md": [add_checkouts],
    "docs/campaigns.md": [lambda site: add_campaigns(site, "old", "new")],
    "docs/diagnosis.md": [add_logs],
    "docs/emulator.md": [add_program],
    "docs/training-data.md": [lambda site: add_campaigns(site, "out", "out1", "out2"), add_sets, add_old_work],
    "docs/tutorial.md": [add_example_output],
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


@pytest.mark.parametrize("page", sorted(page for page in PAGES if runnable(page) and "zh-CN" not in page))
def test_the_commands_of(page, provider):
    lines = runnable(page)
    script = re.sub(
        r"https://your-endpoint|http://gpu-host:8000", provider, "\n".join(lines).replace("8080", free_port())
    )
    assert set(re.findall(r"://([^:/\s]*)", script)) <= {"127.0.0.1"}
    with new_site() as site, contextlib.ExitStack() as stack:
        move_in(site, provider)
        for name, text in re.findall(r"Save this as `(\S+)`:\s+```\w+\n(.*?)^```", PAGES[page], re.S | re.M):
            (site.folder / name).write_text(text)
        for prepare in WHAT_A_PAGE_STARTS_FROM.get(page, []):
            prepare(site)
        if "--cluster" in script:
            stack.enter_context(new_cluster()).admit(site)
        done = site.call("-exo", "pipefail", "-c", script)
        site.program = BUILD / "opsmith"
        assert done.returncode == 0, done.stdout + done.stderr


def test_both_readmes_show_the_same_commands_pages_and_figures():
    def facts(page):
        links = set(re.findall(r"\]\((docs/[^)]*)\)", PAGES[page]))
        return commands_of(page), links, sorted(re.findall(r"[\d.]+%", PAGES[page]))

    assert facts("README.zh-CN.md") == facts("README.md")
    assert {page for page in PAGES if page.startswith("docs/")} <= facts("README.md")[1]


def test_every_link_and_every_path_leads_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
            path = (ROOT / page).parent / target if target else ROOT / page
            assert path.exists(), f"{page}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (page, anchor)
        for name in re.findall(rf"(?<![\w/.])((?:{FOLDERS})/[\w/.-]*\w)", text):
            assert (ROOT / name).exists(), f"{page}: {name}"


def test_every_flag_is_in_the_manual(site):
    manual = "\n".join(PAGES.values())
    families = tuple(re.findall(r"`(--[a-z-]+-)\*`", manual))
    commands = re.findall(r"^  (\S+)", site.call("--help").stdout, re.M)
    assert "run" in commands
    missing = {
        f"{command} {flag}"
        for command in set(commands) - {"try", "agent", "worker"}
        for flag in re.findall(r"^  (?:-\w,)?(--[a-z-]+)", site.call(command, "--help").stdout, re.M)
        if not re.search(rf"{flag}(?![a-z-])", manual) and not flag.startswith(families)
    }
    assert missing == set()
