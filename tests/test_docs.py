"""Runs what the manual shows, page by page, in one workspace.

A block whose first line is a comment with a file name is written as that file. Other Python blocks
are run, as is every `windtwin` line of a shell block, unless a "not run" comment stands above.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(
        r"^(<!-- not run: [^\n]+\n)?```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manual")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_page_runs(page, folder, prefect_url, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    for not_run, language, text in blocks(page):
        commands = []
        if file := re.match(r"# ([\w-]+\.\w+)\n", text):
            (folder / file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            commands = [["-c", text]]
        elif language == "sh":
            lines = text.replace("\\\n", "").splitlines()
            commands = [
                ["-m", *shlex.split(line, comments=True)]
                for line in lines
                if line.startswith("windtwin ")
            ]
        for arguments in [] if not_run else commands:
            done = subprocess.run(
                [sys.executable, *arguments], cwd=folder, capture_output=True, text=True
            )
            assert done.returncode == 0, (arguments, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
