"""The examples in the docs run, and the reference names every option."""

import re
import shlex

import pytest
import typer

from probner.cli import app, run


@pytest.mark.parametrize(
    "page", ["README.md", "docs/guide.md", "docs/extending.md", "docs/recipe.md"]
)
def test_examples_run(page, root, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"^```(\w+) ?(\S*)\n(.*?)^```", (root / page).read_text("utf-8"), re.M | re.S
    )
    assert blocks
    namespace = {}
    for language, name, code in blocks:
        if name:
            (tmp_path / name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
        elif language == "sh":
            for line in re.findall("^probner (.*)", code, re.M):
                assert run(shlex.split(line, comments=True)) == 0, line


def test_the_reference_names_every_option(root):
    reference = (root / "docs" / "reference.md").read_text("utf-8")
    commands = typer.main.get_command(app).commands.values()
    options = {name for command in commands for each in command.params for name in each.opts}
    assert not [name for name in options if name.startswith("-") and f"`{name}`" not in reference]
