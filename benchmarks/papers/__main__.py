"""Rerun the simulations of Sun et al. (2014) and Pan et al. (2010), with `auto` too.

Cells hold the mean, its standard error in round brackets, and the published value in square ones.
"""

from benchmarks.papers import pan, settings, sun, sun_readings
from benchmarks.replicates import make_parser, run_sections

SECTIONS = {
    "sun": sun.tables_1_and_2,
    "sun-readings": sun_readings.compare,
    "sun-noise": sun.noise_network,
    "pan": pan.tables_1_and_2,
    "pan-extensions": pan.table_3,
    "pan-boosting": pan.boosting,
    "signs": settings.signs,
    "early-stop": settings.early_stop,
}

if __name__ == "__main__":
    run_sections(make_parser("papers", __doc__, SECTIONS).parse_args(), SECTIONS)
