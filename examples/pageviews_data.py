"""Makes up hourly files in the layout of Wikimedia's page counts, for pageviews_pipeline.py."""

import argparse
import gzip
import random
from datetime import datetime, timedelta
from pathlib import Path

SITES = ["de", "de.m", "en", "en.m", "pt"]
TITLES = ["Main_Page", "Special:Search", "C++", "Île_de_Ré", '"Heroes"_(album)', *(f"Topic_{n}" for n in range(20))]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--hours", type=int, default=72)
arguments = parser.parse_args()

arguments.folder.mkdir(parents=True, exist_ok=True)
chance = random.Random(1)
for number in range(arguments.hours):
    hour = datetime(2024, 1, 1) + timedelta(hours=number)
    lines = [
        f"{site} {title} {int(chance.paretovariate(1.5) * 1000 / rank)} 0\n"
        for site in SITES
        for rank, title in enumerate(TITLES, 1)
        if chance.random() < 0.9
    ]
    lines.append("en Cut_short\n")
    (arguments.folder / f"pageviews-{hour:%Y%m%d-%H}0000.gz").write_bytes(gzip.compress("".join(lines).encode()))
