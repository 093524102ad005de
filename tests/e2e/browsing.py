"""Reaches a status page and its API."""

import urllib.error
import urllib.request


def address_of(process):
    return next(line for line in process.stdout if line.startswith("Status page: ")).split()[-1]


def fetch(address, route, token=True, method="GET", **headers):
    """The status, and the body."""
    base, query = address.split("?")
    url = base + route + (("&" if "?" in route else "?") + query if token else "")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        answer = opener.open(urllib.request.Request(url, method=method, headers=headers))
    except urllib.error.HTTPError as refusal:
        answer = refusal
    return answer.status, answer.read().decode()
