"""One benchmark a file. Each has `add_options(parser)` and `run(options)`."""
