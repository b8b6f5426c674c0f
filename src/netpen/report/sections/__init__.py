"""One file a section: it adds its findings, figures, tables and methods to a page."""
