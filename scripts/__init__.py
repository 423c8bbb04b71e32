"""Generate the tables of the README and the docs from results/. `make docs` runs them."""
