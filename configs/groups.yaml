# Does `analyze --compare` flag the items that are biased, and only those? See docs/groups.md.
name: groups
seed: 2027
replications: 300

design:
  persons: [400, 2000]  # in two groups of equal size
  kind:
    ratings: {categories: 5, threshold_shift: {uniform: [-0.5, 0.5]}}
    binary: {thresholds: {uniform: [-1, 1]}}
    measurements: {}
  biased:
    none: []
    one_shifted: {count: 1, shift: 0.4}
population:
  "<<": $kind
  factors: 2
  items_per_factor: 6
  loadings: {uniform: [0.5, 0.8]}
  factor_correlations: 0.3
  groups: {means: [0, 0.5], sds: [1, 1.2], biased: $biased}
analysis: {rules: kaiser}
measures:
  - false_flags
  - true_flags
  - {method: step_rejection, step: configural, label: configural}
  - {method: step_rejection, step: thresholds, label: thresholds}
  - {method: step_rejection, step: loadings, label: loadings}
  - {method: step_rejection, step: intercepts, label: intercepts}

tables:
  show:
    false-flags: {measure: false_flags, rows: kind, columns: [biased, persons], decimals: 3}
    true-flags: {measure: true_flags, rows: kind, columns: [biased, persons], decimals: 3}
    configural: {measure: configural, rows: kind, columns: [biased, persons], decimals: 3}
    thresholds: {measure: thresholds, rows: kind, columns: [biased, persons], decimals: 3}
    loadings: {measure: loadings, rows: kind, columns: [biased, persons], decimals: 3}
    intercepts: {measure: intercepts, rows: kind, columns: [biased, persons], decimals: 3}
