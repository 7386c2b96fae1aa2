"""What `tests/indexes/format-1` and `format-2` hold."""

from datetime import date

DRINKS = ("green tea", "black coffee", "oat milk", "北京的茶")
DELETED = "d7"
# What each of those indexes was given, in two commits.
DOCUMENTS = [
    {
        "id": f"d{number}",
        "title": f"A cup of {DRINKS[number % 4]}",
        "text": "Brewing " + "slowly " * (number % 5) + f"in pot {number}.",
        "tags": ["Hot Drinks", f"Shelf {number % 3}"],
        "price": number / 4,
        "sold": date(2020, 1 + number % 12, 1),
        "organic": number % 2 == 0,
        "shop": {"floor": number % 2},
        "weights": [0.5, float(number)],
    }
    for number in range(120)
]
LIVE = [document for document in DOCUMENTS if document["id"] != DELETED]
