"""Generated data with a known truth, on which the estimate and the tests are measured."""
