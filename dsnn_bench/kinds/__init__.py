"""The models that a spec can name, described without importing any of them."""
