# How many careless responders does it take to mislead each rule? A small study, to start your own from.
name: careless
seed: 1
replications: 20

design:
  persons: 300
  style: [straight_lining, random_answers, misreading]
  share: [0, 0.1, 0.2]

population:
  factors: 2
  items_per_factor: 6
  loadings: {uniform: [0.5, 0.8]}
  factor_correlations: 0.3
  categories: 5
  faults:
    - {method: reversed_items, items: {share: 0.5, scales: each}}
    - {method: $style, share: $share}

analysis:
  rules: [major, map, {method: parallel, draws: 100}]

measures: correlation_rmse

tables:
  show:
    correct:
      title: Percent correct
      rows: [style, share]
      columns: rule
    correlations:
      title: RMSE of the correlations
      measure: correlation_rmse
      filter: {rule: map}
      rows: style
      columns: share
      decimals: 3

plots: {panels: style}
