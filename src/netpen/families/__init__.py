"""One file for each kind of outcome: its parsing, loss, link, score, and its words in a report."""
