import pytest
from harness import Site


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    for process in site.started:
        process.kill()
        process.wait()
