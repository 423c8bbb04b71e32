"""The scikit-learn estimators. `kinds/catalogue.py` gives each its name in a spec."""
