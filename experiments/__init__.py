"""The papers' results, computed again. Run each module with `python -m experiments.NAME`."""
