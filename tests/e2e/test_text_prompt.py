"""The text mode's system prompt is enough for one turn. The model is scripted: it repeats the prompt's example."""

import pytest
from messages_server import Reply, serve


@pytest.mark.parametrize("layout", ["pybind", "rtc"])
def test_its_example_passes_thorough_checks_as_it_stands(site, layout):
    prompts = []

    def model(request):
        prompts.append(request.body["messages"][0]["content"])
        return Reply(prompts[0].partition("# A whole answer")[2])

    site.add_operators(1)
    site.checks = []
    with serve(model) as url:
        done = site.run("--ids", 1, "--rounds", 1, "--layout", layout, "--text-mode", *site.model_flags(url, "openai"))
    verdict = site.results()["1_Leaky"]["verdict"]
    assert (verdict["status"], verdict["checks"], len(prompts)) == ("PASSED", "thorough", 1), done.stdout + done.stderr
    assert [words for words in ("184 KiB", "`Adds` `Muls`", "DataCopyPad(work") if words not in prompts[0]] == []
    assert ("{{" in prompts[0], "PROGRAM.launch(kernel" in prompts[0]) == (False, layout == "rtc")
