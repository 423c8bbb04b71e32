"""scikit-learn estimators, and the table that names them."""
