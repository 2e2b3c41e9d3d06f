site_name: rocsolid
site_description: Exact, fast ROC AUC and precision-recall, with intervals, model comparison and thresholds.
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
validation:
  anchors: warn
extra:
  # docs/hooks.py writes this. The offline plugin would fetch a script from the network, unless one has "iframe-worker" in its name.
  polyfills: [search/in-place-of-iframe-worker.js]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
extra_css: [style.css]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - offline
  - search:
      # A name such as max-fpr or min_recall stays one word.
      separator: '[\s,:;=@\[\]()"`/]+|--+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            separate_signature: true
            show_source: false
            show_bases: false
            members_order: source
            filters:
              - "!^_"
              # These serve the package's own text, reports and commands.
              - "!^(charts|counted|curve_sources|decisions|describe|how_set|lead|methods|opening|plot_kinds|reliability|findings|report_on|subject|title)$"
nav:
  - Start here: index.md
  - Guides:
      - guides/choosing.md
      - guides/ci.md
      - guides/fraud.md
      - guides/clinical.md
      - guides/ads.md
      - guides/tuning.md
      - explainer.md
  - Topics:
      - evaluating.md
      - comparing.md
      - thresholds.md
      - calibration.md
      - decisions.md
      - segments.md
      - monitoring.md
      - multiclass.md
      - survival.md
      - plots.md
      - report.md
      - scale.md
      - pytorch.md
  - Reference:
      - commands.md
      - api.md
      - metrics.md
      - coming-from.md
      - files.md
      - inputs.md
      - results.md
      - engines.md
      - tensors.md
      - saved-format.md
      - limits.md
      - methods.md
      - analyses.md
      - measured.md
      - performance.md
      - references.md
  - The code:
      - architecture.md
      - contributing.md
