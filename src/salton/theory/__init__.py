"""The methods of the two papers behind Salton, as they were written, on NumPy arrays.

`decomposition` is the cost model of exact two-level search; `lesser` is approximate search by
centroids, with and without request clustering. Both suit collections of some thousand documents.
"""

from salton.theory.decomposition import (
    algorithm_s,
    all_descriptions,
    approximate_x,
    best_real_x,
    best_x,
    characteristic_vectors,
    mean_cost,
    theorem_1,
)
from salton.theory.lesser import (
    Categories,
    Measures,
    Search,
    exact_search,
    measure,
    modified_categories,
    normal_categories,
    random_queries,
    two_level_search,
)
from salton.theory.vectors import rocchio_clusters, term_vectors

__all__ = [
    "Categories",
    "Measures",
    "Search",
    "algorithm_s",
    "all_descriptions",
    "approximate_x",
    "best_real_x",
    "best_x",
    "characteristic_vectors",
    "exact_search",
    "mean_cost",
    "measure",
    "modified_categories",
    "normal_categories",
    "random_queries",
    "rocchio_clusters",
    "term_vectors",
    "theorem_1",
    "two_level_search",
]
