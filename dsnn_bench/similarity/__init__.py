"""Partial measures, their aggregation into Gower's similarity, and the activation."""
