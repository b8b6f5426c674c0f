"""What a clinical paper reports of a score: its patients, its ratios and its usefulness."""
