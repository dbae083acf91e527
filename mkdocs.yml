site_name: steadface
site_description: Face models that tolerate pose, size, light and background, and tests for any face model
site_dir: build/site
use_directory_urls: false  # The pages then open from a folder too. Only search needs a server.
strict: true
hooks: [tools/site_hooks.py]
watch: [src]
extra_css: [assets/site.css]
not_in_nav: /project/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # It would fetch fonts from another host.
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey

markdown_extensions:
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # As git hosts do.

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            extensions: [tools/site_hooks.py]
            heading_level: 3
            line_length: 90
            merge_init_into_class: true
            show_bases: false
            show_labels: false
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/two-papers.md
      - tutorials/choose-and-ship.md
      - tutorials/stimuli-to-layers.md
  - How to:
      - how-to/audit.md
      - how-to/benchmark.md
      - how-to/building.md
      - how-to/layers.md
      - how-to/template-layers.md
      - how-to/cluster.md
      - how-to/deployment.md
      - how-to/evaluate.md
      - how-to/export.md
      - how-to/gate.md
      - how-to/mend.md
      - how-to/learn.md
      - how-to/photographs.md
      - how-to/python.md
      - how-to/reproduce.md
      - how-to/screening.md
      - how-to/stimuli.md
      - how-to/unlabelled.md
      - how-to/verify.md
      - how-to/your-model.md
  - Reference:
      - reference/commands.md
      - reference/audit.md
      - reference/benchmark.md
      - reference/books.md
      - reference/datasets.md
      - reference/evaluate.md
      - reference/export.md
      - reference/features.md
      - reference/formats.md
      - reference/glossary.md
      - reference/images.md
      - reference/models.md
      - reference/python.md
      - reference/running.md
      - reference/screening.md
      - reference/stimuli.md
      - reference/tables.md
      - reference/verdicts.md
      - reference/your-model.md
  - Background:
      - background/alignment.md
      - background/architecture.md
      - background/credits.md
      - background/evaluation.md
      - background/evidence.md
      - background/fitness.md
      - background/reproduce-liao.md
      - background/reproduce-pinto.md
      - background/screening.md
      - background/signatures.md
      - background/unlabelled.md
      - background/accuracy.md
      - background/error-rates.md
      - background/heads.md
      - background/layers.md
      - background/speed.md
      - background/cluster.md
  - Project:
      - Overview: project/overview.md
      - project/CHANGELOG.md
      - project/CONTRIBUTING.md
