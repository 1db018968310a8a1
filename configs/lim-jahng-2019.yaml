# Lim & Jahng (2019): the 840 conditions with binary or four-category items, under the two forms of parallel
# analysis on components. The design is as in Sangdon Lim's code. docs/published.md has the agreement.
name: lim-jahng-2019
seed: 2019
replications: 20   # the paper has 100

design:
  - &one_binary
    categories: 2
    skew: {0: [0], 1: [0.5936], 2: [1.0518]}
    factors: 1
    correlation: {none: 0}
    loadings: {low: {uniform: [0.3, 0.5]}, high: {uniform: [0.5, 0.7]}}
    minor_factors: {absent: null, present: {variance: 0.1}}
    persons: [100, 300, 500, 700, 900]
  - &several_binary
    <<: *one_binary
    factors: [2, 4, 6]
    correlation: {low: {uniform: [0, 0.3]}, high: {uniform: [0.3, 0.6]}}
  - <<: *one_binary
    categories: 4
    skew: &ratings {0: [-1.5, 0, 1.5], 1: [0.1678, 0.6873, 1.2513], 2: [0.7515, 1.1341, 1.5980]}
  - <<: *several_binary
    categories: 4
    skew: *ratings

population:
  factors: $factors
  items_per_factor: {choice: [4, 6, 8]}
  loadings: $loadings
  factor_correlations: $correlation
  minor_factors: $minor_factors
  thresholds: $skew
  alternate_thresholds: true

analysis:
  # INFERRED: the code calls R's psych with its defaults. From 2016 to 2020, those put half a person in every
  # empty cell of every table.
  estimators: {method: polychoric, zero_cells: half, fill_every_table: true}
  smoothers: knol_berger
  rules:
    - {method: parallel, reference: bootstrap, draws: 100, percentile: mean, label: PA-PCA-m}
    - {method: parallel, reference: bootstrap, draws: 100, percentile: 95, label: PA-PCA-95}

tables:
  published: {replications: 100}
  show:
    one:
      title: Percent correct, with one factor
      filter: {factors: 1}
      rows: rule
      columns: categories
      standard_errors: true
    several:
      title: Percent correct, with 2, 4 or 6 factors
      filter: {factors: [2, 4, 6]}
      rows: rule
      columns: categories
      standard_errors: true
    by-factors:
      title: Percent correct, by the number of factors and their correlations
      rows: [factors, correlation]
      columns: [categories, rule]
    bias:
      title: Bias of the count
      measure: bias
      rows: [factors, correlation]
      columns: [categories, rule]
