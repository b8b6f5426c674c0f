site_name: netpen
site_description: Regression that uses a gene network
strict: true
use_directory_urls: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from a third party
extra_css: [site.css]

markdown_extensions:
  - attr_list
  - tables
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/signature_types.py]
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            show_source: false
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            heading_level: 3
            filters: ["!^_"]

nav:
  - Start: index.md
  - Tutorial: tutorial.md
  - How to:
      - Train on TCGA, test on GEO: tcga-geo.md
      - Pool several cohorts: cohorts.md
      - Make a panel: signatures.md
      - Handle competing risks: competing-risks.md
      - Use a cluster: cluster.md
      - Work from R: r.md
      - Convert settings: converting.md
  - Methods:
      - The mathematics: methods.md
      - The Bayesian model: bayes.md
      - The solver: solver.md
      - Results: results.md
      - Speed: speed.md
  - Reference:
      - Command line: command-line.md
      - Files: files.md
      - Models: models.md
      - Evidence: evidence.md
      - The report: report.md
      - Metrics: metrics.md
      - The model file: model-file.md
  - API:
      - Models: api/models.md
      - Data: api/data.md
      - Analyses: api/analysis.md
      - Metrics: api/metrics.md
      - Plots and reports: api/output.md
