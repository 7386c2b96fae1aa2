"""Passages, as the command line shows and keeps them."""

from click.testing import CliRunner

import salton
from salton.cli.app import app


def test_a_hit_names_its_section(tmp_path):
    (page := tmp_path / "drinks.md").write_text("# Drinks\n\nAll hot.\n\n## Cocoa\n\nAlso hot.")
    index = salton.Index.create(tmp_path / "index")
    assert index.sync(page, passages=20).notes == index.sync(page, passages=30).notes == []
    lines = CliRunner().invoke(app, ["search", str(index.path), "hot"]).output.splitlines()
    assert {line[3:] for line in lines if line[1:3] == ". "} == {"Drinks", "Drinks > Cocoa"}
