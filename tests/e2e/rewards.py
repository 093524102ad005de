"""A daemon that gives rewards, and a plain caller of its routes."""

import json
import re
import urllib.error
import urllib.request

from harness import LEAKY_RELU

TOKEN = "a-made-up-token-for-tests"
OPERATOR = "level1/1_Leaky"
MODEL = "model_new_ascendc.py"
BINDING = "kernel/pybind11.cpp"
KERNEL = "kernel/leaky_relu.cpp"
JUDGEMENTS = "api/v1/judgements"


def files(*changes):
    """The example's, with (file, old text, new text) replaced. An empty old text is the file's end."""
    texts = {str(path.relative_to(LEAKY_RELU)): path.read_text() for path in LEAKY_RELU.rglob("*") if path.is_file()}
    for name, old, new in changes:
        assert old in texts[name]
        texts[name] = texts[name].replace(old, new) if old else texts[name] + new
    return texts


def completion(texts):
    return "Here you are.\n\n" + "\n".join(f"{name}\n```\n{text}```\n" for name, text in texts.items())


class Rewards:
    def __init__(self, site, *flags, port=0):
        site.environment["OPSMITH_HTTP_TOKEN"] = TOKEN
        self.process = site.start(
            "serve", "--http", port, "--benchmark-dir", site.benchmark, "--backend", site.backend, *flags
        )
        for line in self.process.stdout:
            if found := re.search(r"Status page: http://127.0.0.1:(\d+)/", line):
                self.port = int(found[1])
                return
        raise AssertionError(self.process.stderr.read())

    def send(self, route, body=None, method=None, token=TOKEN):
        """The status, the parsed body and the headers."""
        data = body if body is None or not isinstance(body, (dict, list)) else json.dumps(body).encode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/{route}", data, {"Authorization": f"Bearer {token}"}, method=method
        )
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=900)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            text = response.read().decode()
            return response.status, json.loads(text) if text.startswith("{") else text, response.headers

    def post(self, **body):
        return self.send(JUDGEMENTS, {"operator": OPERATOR, **body})[:2]

    def judge(self, texts, **more):
        status, answer = self.post(files=texts, **more)
        assert status == 200, answer
        return answer

    def metric(self, name):
        """Summed over its labels."""
        return sum(map(float, re.findall(rf"(?m)^opsmith_{name}(?:{{.*}})? (\S+)$", self.send("metrics")[1])))
