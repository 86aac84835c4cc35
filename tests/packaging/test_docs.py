"""Runs the snippets of the docs and the Python examples, and builds the API reference."""

import os
import re
import subprocess
import sys

import pytest
from helpers import ROOT, mesh_names, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]

# This stands in for dask_jobqueue, because the tests cannot count on a SLURM cluster.
JOBQUEUE = """
from distributed import LocalCluster
class SLURMCluster(LocalCluster):
    def __init__(self, **settings):
        super().__init__(n_workers=0, processes=False, dashboard_address="127.0.0.1:0")
    def scale(self, n=1, jobs=None):
        super().scale(n)
"""


def snippets(language):
    """Returns a pytest parameter for each page that has code blocks in this language, with the texts of those."""
    found = [(page, re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)) for page in PAGES]
    chosen = [(page, [text for kind, text in blocks if kind == language]) for page, blocks in found]
    return [pytest.param(texts, id=page.name) for page, texts in chosen if texts]


@pytest.fixture
def desk(puppet, shoot, tmp_path):
    """A folder with what the snippets name."""
    for name, target in {"capture": puppet / "capture", "truth": puppet / "truth", "photos": shoot / "capture"}.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "dask_jobqueue.py").write_text(JOBQUEUE)
    return tmp_path


@pytest.mark.parametrize("texts", snippets("python"))
def test_python_snippets_run(desk, texts):
    subprocess.run([sys.executable, "-c", "\n".join(texts)], cwd=desk, check=True)


@pytest.mark.parametrize("texts", snippets("sh"))
def test_shell_snippets_run(desk, texts):
    environment = os.environ | {"SLURM_ARRAY_TASK_ID": "0"}
    subprocess.run(["bash", "-euc", "\n".join(texts)], cwd=desk, env=environment, check=True)


@pytest.mark.parametrize("texts", snippets("cpp") + snippets("cmake"))
def test_compiled_snippets_are_lines_of_the_examples(texts):
    built = {line.strip() for file in ROOT.glob("examples/cpp*/*") for line in file.read_text().splitlines()}
    assert {line.strip() for text in texts for line in text.splitlines()} <= built


@pytest.mark.parametrize("texts", snippets(""))
def test_commands_that_need_cameras_or_hours_use_options_that_exist(texts):
    for command, rest in re.findall(r"(vrecon-rig [a-z]+|vrecon-[a-z]+)(?![\w-])([^#\n]*)", "\n".join(texts)):
        options = re.findall(r"--[\w-]+", run(*command.split(), "--help").stdout)
        assert set(re.findall(r"--[\w-]+", rest)) <= set(options), command


def anchors(page):
    """Returns the names by which links can point to the headings of a page."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)


def test_the_api_reference_builds_and_has_known_entries(tmp_path):
    result = run(sys.executable, "-B", ROOT / "tools/reference.py", "-o", tmp_path)
    assert result.returncode == 0, result.stderr
    for link in re.findall(r'href="(.+?)"', (tmp_path / "index.html").read_text()):
        assert (tmp_path / link).exists()
    assert "flush" in (tmp_path / "cpp/classvrecon_1_1Reconstructor.html").read_text()
    assert "SubjectSegmenter</a>" not in (tmp_path / "cpp/annotated.html").read_text()  # It is internal.
    python_page = (tmp_path / "python/vrecon.html").read_text()
    for entry in ("reconstruct", "Reconstructor.push", "Options.voxel_mm", "FuseSummary.kept"):
        assert f'id="{entry}"' in python_page
    assert 'id="reconstruct_folder"' in (tmp_path / "python/vrecon/specular.html").read_text()


def test_the_python_examples_run(desk):
    assert run(sys.executable, ROOT / "examples/python/live.py", desk / "capture", desk / "live").returncode == 0
    assert len(mesh_names(desk / "live")) == 3
    printed = run(sys.executable, ROOT / "examples/python/mirror.py", desk / "photos", desk / "object.ply").stdout
    assert float(printed.split()[-1]) > 0.5
