"""Speed, memory and small-table benchmarks. `make bench` runs them."""
