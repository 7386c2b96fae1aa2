"""The worked example, Theorem 1 against enumeration, and Table 1 of the paper on two-level cost."""

from itertools import product

from bench.report import table
from salton import theory

EXAMPLE = {"{00, 01} {10, 11}": ([[0, 1], [2, 3]], 5), "{00, 11} {01, 10}": ([[0, 3], [1, 2]], 6)}
OPENING_COSTS = (1, 10**2, 10**4, 10**6)
# By m: the best x for each opening cost, and the approximation.
TABLE_1 = {
    20: ((7, 8, 14, 20), 7),
    40: ((13, 13, 14, 20), 13),
    60: ((19, 19, 19, 21), 19),
    80: ((24, 24, 24, 24), 24),
    100: ((30, 30, 30, 30), 30),
}
LARGEST_ENUMERATED = 10


def worked_example() -> None:
    rows = theory.all_descriptions(2)
    costs = [
        (name, f"{theory.mean_cost(rows, clusters, rows):g}", printed)
        for name, (clusters, printed) in EXAMPLE.items()
    ]
    table("The worked example: m = 2, t = 0", ("clusters", "M", "the paper's"), costs)


def enumeration() -> None:
    lines = []
    for m in range(2, LARGEST_ENUMERATED + 1, 2):
        rows, differences = theory.all_descriptions(m), []
        for x, t in product(range(m + 1), (0, *OPENING_COSTS)):
            counted = theory.mean_cost(rows, theory.algorithm_s(rows, x), rows, t)
            differences.append(abs(counted - theory.theorem_1(m, x, t)))
        best = theory.best_x(m)
        lines.append((m, best, f"{theory.theorem_1(m, best):g}", f"{max(differences):g}"))
    header = ("m", "best x at t = 0", "its M", "largest difference, any x and t")
    table("Theorem 1 against every question put to every cluster", header, lines)


def table_1() -> None:
    lines = [
        (
            m,
            *(f"{theory.best_x(m, t)} ({x})" for t, x in zip(OPENING_COSTS, best, strict=True)),
            f"{theory.approximate_x(m):.2f} ({approximate})",
        )
        for m, (best, approximate) in TABLE_1.items()
    ]
    header = ("m", *(f"t = {t:,}" for t in OPENING_COSTS), "approximation")
    table("Table 1: the best x, with the paper's in brackets", header, lines)


def main() -> None:
    worked_example()
    enumeration()
    table_1()


if __name__ == "__main__":
    main()
