"""A catalogue in CSV, its search box and its stock list."""

from pathlib import Path

import pytest
from live_helpers import without_syncs

import salton
from salton.cli import main

CATALOGUE = """\
SKU,Title,Size,Stock,EAN,Note
1001,Leather sofa,42,3,9780306406157,Seats 3
1002,Flat television set,L,5,4006381333931,12 inch
A7,Coffee table 7,M,1,4006381333948,Order 55-20-7
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("catalogue.csv").write_text(CATALOGUE)
    with without_syncs():
        shop = salton.Index.create("shop")
        shop.sync("catalogue.csv", id="SKU")
        yield shop


@pytest.mark.parametrize(
    ("text", "ids", "dropped"),
    [
        ("4006381333931", ["1002"], []),
        ("978-0-306-40615-7", ["1001"], []),
        ("55-20-7", ["A7"], []),
        ("978-0-306-99999-7", [], []),
        ("55-21-7", [], []),
        ("10.1002/table.7", [], []),
        ("1/2", [], []),
        ("sofa 55-21-7", ["1001"], ["55", "21", "7"]),
        ("table-99", ["A7"], ["99"]),
    ],
)
def test_a_number_is_found_whole_or_not_at_all(shop, text, ids, dropped):
    found = shop.find(text, prefix=False)
    assert (found.ids, found.understood.dropped) == (ids, dropped)


def test_a_stock_list_changes_only_its_own_cells(shop):
    before = shop.get("1001")
    Path("stock.csv").write_text("SKU,Stock,Size\n1001,0,\n1002,9,44\n")
    assert main(["update", "shop", "stock.csv", "--id", "SKU"]) == 0
    assert shop.get("1001") == before | {"stock": 0}
    assert (shop.get("1002")["stock"], shop.get("1002")["size"]) == (9, "44")


def test_a_heading_is_not_set_beside_its_field(shop):
    with pytest.raises(salton.InputError, match="calls this field 'stock'"):
        shop.update([{"id": "1001", "Stock": 0}])
    with pytest.raises(salton.InputError, match="calls this field 'stock'"):
        shop.update({"Stock": 0}, where="sofa")


def test_a_visitor_may_have_chosen_nothing(shop):
    assert shop.find("", narrow={}).total == 3
    with pytest.raises(salton.QueryError, match="empty"):
        shop.find("", where={})


@pytest.mark.parametrize(("where", "is_offered"), [("year:2002", True), ("year:1999", False)])
def test_a_library_is_told_that_authors_are_not_searched(shop, capsys, where, is_offered):
    Path("books.ris").write_text("TY  - BOOK\nTI  - Summer\nAU  - Lind, M.\nPY  - 2002\nER  -\n")
    shop.sync("books.ris")
    assert main(["find", "shop", "lind", "--where", where]) == 0
    assert ("in the field authors" in "".join(capsys.readouterr())) == is_offered
