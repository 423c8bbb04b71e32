"""What searches score on noise."""

import pandas as pd

from scripts import noise_search as noise
from scripts.stored import grid


def noise_search() -> str:
    lines = []
    for row in pd.read_csv(noise.FILE).to_dict("records"):
        mean = f"{row['mean']:.1f} ± {row['standard_error']:.1f}"
        control = row["at_best"] if row["model"] in ("Search", "The headline") else ""
        figures = [str(row["datasets"]), mean, row["median"], control]
        lines.append([row["case"], row["model"], *figures])
    headers = ["Tables", "Mean ± standard error", "Median"]
    return grid(["Draws from", "Label", *headers, "Control: the best draw's mean"], lines, 2)


TABLES = [noise_search]
