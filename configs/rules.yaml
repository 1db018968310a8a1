# The paper's 360 conditions under its own recipe and under the rivals.
name: rules
seed: 20270101
replications: 10

scale_types:
  A: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  B: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}
  C: {difficulty: {uniform: {mean: 0, sd: 1.0}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  D: {difficulty: {uniform: {mean: 0, sd: 1.0}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}

design:
  scales: [A-A, A-B, A-C, A-D, B-B, B-C, B-D, C-C, C-D, D-D]
  persons: [250, 500, 750]
  items: [10, 30, 50]
  correlation: [0.0, 0.4, 0.8, 1.0]

analysis:
  # The paper's best recipe.
  - estimators: {method: tetrachoric, zero_cells: half, label: tetrachoric_half}
    smoothers: bentler_yuan
    rules: {method: parallel, reference: coin_flip, draws: 1000, percentile: 50, label: paper}
  # Every rule as `simstudy analyze` runs it, but for the number of draws.
  - estimators: tetrachoric
    smoothers: bentler_yuan
    rules:
      - major
      - detectable
      - ega
      - likelihood
      - {method: parallel, draws: 100}
      - {method: parallel_axes, draws: 100}
      - {method: revised_parallel, draws: 100}
      - map
      - empirical_kaiser
      - kaiser
      - hull
  - estimators: pearson
    smoothers: bentler_yuan
    rules: {method: parallel, draws: 100, label: phi}

plots: {panels: correlation, loops: [items, persons]}

tables:
  show:
    overall:
      title: Percent correct over the whole design
      rows: rule
    by-correlation:
      title: Percent correct, by correlation
      rows: rule
      columns: correlation
    by-size:
      title: Percent correct, by persons and items
      rows: [persons, items]
      columns: rule
    by-scales:
      title: Percent correct, by scale types
      rows: rule
      columns: scales
    over:
      title: Percent with too many dimensions, by correlation
      measure: over
      rows: rule
      columns: correlation
    under:
      title: Percent with too few dimensions, by correlation
      measure: under
      rows: rule
      columns: correlation
