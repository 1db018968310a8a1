# Every rule under harder conditions: widely spread difficulties, up to four dimensions, and guessing.
name: robustness
seed: 20261231
replications: 6

scale_types:
  C: {difficulty: {uniform: {mean: 0, sd: 1.5}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  D: {difficulty: {uniform: {mean: 0, sd: 1.5}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}

design:
  scales: [C, D, C-C, D-D, C-C-C, D-D-D, C-C-C-C, D-D-D-D]
  persons: [500, 2500]
  items: [24, 48]
  correlation: [0.2, 0.6]
  guessing: [0.0, 0.2]

analysis:
  # The paper's best recipe.
  - estimators: {method: tetrachoric, zero_cells: half, label: tetrachoric_half}
    smoothers: bentler_yuan
    rules: {method: parallel, reference: coin_flip, draws: 1000, percentile: 50, label: paper}
  # Every rule as `simstudy analyze` runs it, and plain AIC on 2PL models.
  - estimators: tetrachoric
    smoothers: bentler_yuan
    rules:
      - parallel
      - likelihood
      - {method: likelihood, criterion: aic, guessing: false, label: plain_aic}
      - parallel_axes
      - revised_parallel
      - empirical_kaiser
      - map
      - kaiser
  - estimators: tetrachoric
    smoothers: {method: none, indefinite: keep}
    rules: {method: parallel, label: unsmoothed}
  - estimators: pearson
    smoothers: bentler_yuan
    rules: {method: parallel, label: phi}

tables:
  show:
    overall:
      title: Percent correct over the whole design
      rows: rule
    by-scales:
      title: Percent correct, by scales (one letter per dimension)
      rows: rule
      columns: scales
    by-guessing:
      title: Percent correct, by guessing / persons
      rows: rule
      columns: [guessing, persons]
    by-correlation:
      title: Percent correct with two to four dimensions, by correlation / items
      filter: {scales: [C-C, D-D, C-C-C, D-D-D, C-C-C-C, D-D-D-D]}
      rows: rule
      columns: [correlation, items]
    over:
      title: Percent with too many dimensions, by guessing / persons
      measure: over
      rows: rule
      columns: [guessing, persons]
    under:
      title: Percent with too few dimensions, by guessing / persons
      measure: under
      rows: rule
      columns: [guessing, persons]
