# A corner of the design of Debelak & Tran (2013) that runs in seconds. Edit it into your own study.
name: quick
seed: 2013
replications: 50

scale_types:
  A: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  B: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}
  # INFERRED: the paper prints an SD of 1.5 for C and D, but its tables come out only with 1.0.
  C: {difficulty: {uniform: {mean: 0, sd: 1.0}}, discrimination: {lognormal: {median: 0.5, sigma: 1}}}
  D: {difficulty: {uniform: {mean: 0, sd: 1.0}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}

design:
  scales: [A-B, C-D]
  persons: [250, 500]
  items: [10, 30]
  correlation: [0.0, 0.8, 1.0]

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
