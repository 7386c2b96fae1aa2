"""What a browser keeps the page's marks under."""

import salton
from salton.server.layout import page
from salton.server.settings import Settings


def test_two_indexes_of_one_name_keep_their_marks_apart(tmp_path):
    one, other = (salton.Index.create(tmp_path / name / "papers") for name in ("one", "other"))
    assert page(one, Settings()).identity != page(other, Settings()).identity
    assert page(one, Settings()).identity == page(one, Settings(title="Trials")).identity
