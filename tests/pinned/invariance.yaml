flags-of-ratings:
  design: {persons: 400}
  population: &groups
    factors: 2
    items_per_factor: 5
    loadings: 0.7
    categories: 4
    groups: {means: [0, 0.5], biased: {count: 2, shift: 0.35}}
  estimators: polychoric
  measures: [false_flags, true_flags, step_rejection]
flags-of-measurements:
  design: {persons: 400}
  population: {<<: *groups, categories: null}
  estimators: pearson
  measures: [false_flags, true_flags, step_rejection]
