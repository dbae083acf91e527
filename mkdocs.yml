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
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey

markdown_extensions:
  - def_list
  - pymdownx.highlight: {pygments_lang_class: true}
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
      - Choose and ship a model:
          - how-to/evaluate.md
          - how-to/deployment.md
          - how-to/gate.md
          - how-to/audit.md
          - how-to/mend.md
          - how-to/your-model.md
          - how-to/export.md
      - Recognise faces:
          - how-to/photographs.md
          - how-to/verify.md
      - Make stimuli and look inside:
          - how-to/stimuli.md
          - how-to/layers.md
      - Build and compare models:
          - how-to/learn.md
          - how-to/unlabelled.md
          - how-to/template-layers.md
          - how-to/screening.md
          - how-to/building.md
          - how-to/benchmark.md
          - how-to/reproduce.md
      - Program and scale:
          - how-to/python.md
          - how-to/cluster.md
  - Reference:
      - General:
          - reference/commands.md
          - reference/python.md
          - reference/glossary.md
          - reference/formats.md
          - reference/running.md
      - Data:
          - reference/datasets.md
          - reference/tables.md
          - reference/images.md
          - reference/stimuli.md
      - Models:
          - reference/models.md
          - reference/features.md
          - reference/books.md
          - reference/your-model.md
          - reference/export.md
      - Experiments:
          - reference/evaluate.md
          - reference/audit.md
          - reference/benchmark.md
          - reference/screening.md
          - reference/verdicts.md
  - Background:
      - Methods:
          - background/signatures.md
          - background/unlabelled.md
          - background/screening.md
          - background/heads.md
          - background/alignment.md
          - background/evaluation.md
      - Measurements:
          - background/accuracy.md
          - background/error-rates.md
          - background/evidence.md
          - background/layers.md
          - background/speed.md
          - background/cluster.md
      - Reproductions:
          - background/reproduce-pinto.md
          - background/reproduce-liao.md
      - About steadface:
          - background/fitness.md
          - background/architecture.md
          - background/credits.md
  - Project:
      - Overview: project/overview.md
      - project/CHANGELOG.md
      - project/CONTRIBUTING.md
