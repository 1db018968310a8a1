# Reproduces Debelak & Tran (2013). Three settings are inferred, not stated by the authors.
name: full
seed: 2013
replications: 1000

scale_types:
  A: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  B: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}
  # INFERRED: the paper prints an SD of 1.5 for C and D, but its tables come out only with 1.0.
  C: {difficulty: {uniform: {mean: 0, sd: 1.0}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  D: {difficulty: {uniform: {mean: 0, sd: 1.0}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}

design:
  scales: [A-A, A-B, A-C, A-D, B-B, B-C, B-D, C-C, C-D, D-D]
  persons: [250, 500, 750]
  items: [10, 30, 50]
  correlation: [0.0, 0.4, 0.8, 1.0]

analysis:
  estimators:
    - {method: tetrachoric, zero_cells: half}
  smoothers:
    - {method: none, indefinite: miss}
    - higham
    - {method: knol_berger, delta: 0}
    # INFERRED: the paper gives no k.
    - {method: bentler_yuan, k: 0.96}
  rules:
    # INFERRED: the paper does not say what its random data were.
    - {method: parallel, reference: coin_flip, draws: 1000, percentile: 50}

tables:
  # Tables 1-6 of Debelak & Tran (2013), Educational and Psychological Measurement 73(1), 63-77.
  published: {file: debelak-tran-2013.csv, replications: 1000}
  show:
    1:
      title: Percent of indefinite matrices, uncorrelated dimensions
      measure: indefinite
      filter: {estimator: tetrachoric, smoother: none, rule: parallel, correlation: 0.0}
      rows: [persons, items]
      columns: scales
    2:
      title: Percent correct with two dimensions, no smoothing
      measure: correct
      filter: {estimator: tetrachoric, smoother: none, rule: parallel, correlation: [0.0, 0.4, 0.8]}
      rows: [correlation, persons, items]
      columns: scales
    3:
      title: Percent correct with two dimensions, Higham
      measure: correct
      filter: {estimator: tetrachoric, smoother: higham, rule: parallel, correlation: [0.0, 0.4, 0.8]}
      rows: [correlation, persons, items]
      columns: scales
    4:
      title: Percent correct with two dimensions, Bentler-Yuan
      measure: correct
      filter: {estimator: tetrachoric, smoother: bentler_yuan, rule: parallel, correlation: [0.0, 0.4, 0.8]}
      rows: [correlation, persons, items]
      columns: scales
    5:
      title: Percent correct with one dimension, Higham
      measure: correct
      filter: {estimator: tetrachoric, smoother: higham, rule: parallel, correlation: 1.0}
      rows: [persons, items]
      columns: scales
    6:
      title: Percent correct with one dimension, Bentler-Yuan
      measure: correct
      filter: {estimator: tetrachoric, smoother: bentler_yuan, rule: parallel, correlation: 1.0}
      rows: [persons, items]
      columns: scales
    # The paper leaves these two out.
    knol-berger-two:
      title: Percent correct with two dimensions, Knol-Berger
      measure: correct
      filter: {estimator: tetrachoric, smoother: knol_berger, rule: parallel, correlation: [0.0, 0.4, 0.8]}
      rows: [correlation, persons, items]
      columns: scales
    knol-berger-one:
      title: Percent correct with one dimension, Knol-Berger
      measure: correct
      filter: {estimator: tetrachoric, smoother: knol_berger, rule: parallel, correlation: 1.0}
      rows: [persons, items]
      columns: scales
    # The paper gives these counts in prose.
    above-95:
      title: Conditions with more than 95 percent correct, by correlation
      measure: above
      threshold: 95
      filter: {smoother: [higham, knol_berger, bentler_yuan]}
      rows: smoother
      columns: correlation
    wins:
      title: Conditions in which one smoother beats both others, by correlation
      measure: wins
      filter: {smoother: [higham, knol_berger, bentler_yuan]}
      rows: smoother
      columns: correlation
    overall:
      title: Percent correct over all scales and sizes, by correlation
      rows: smoother
      columns: correlation
