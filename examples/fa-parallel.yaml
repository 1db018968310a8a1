# psych::fa.parallel beside simstudy's rules, on the same data sets. It needs R with the package psych.
name: fa-parallel
seed: 1
replications: 100
design: {persons: 300, r: [0.3, 0.7], items: {continuous: null, binary: [0.8]}}
population: {factors: 3, items_per_factor: 5, loadings: 0.65, factor_correlations: $r, thresholds: $items}
analysis:
  rules:
    - {method: "fa_parallel.R:count", label: psych_factors}
    - {method: "fa_parallel.R:count", options: {kind: pc}, label: psych_components}
    - {method: parallel, reference: normal, label: parallel_normal}
    - parallel
    - major
tables:
  show:
    correct: {title: Percent correct, rows: [rule], columns: [items, r], decimals: 0}
