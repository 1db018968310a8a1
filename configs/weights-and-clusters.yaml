# Is a weighted or clustered sample as good as a simple one of its effective size? See docs/sampling.md.
name: weights-and-clusters
seed: 1965
replications: 100

design:
  - persons: [500]
    sample: {simple: {}}
    kind: &kinds
      binary: {thresholds: {uniform: [-1, 1]}}
      ratings: {categories: 5, threshold_shift: {uniform: [-0.5, 0.5]}}
      measurements: {}
    structure: &structures
      one: {factors: 1, items_per_factor: 15}
      three: {factors: 3, items_per_factor: 5, factor_correlations: 0.7}
  # Each of these has a design effect of 2 on the correlations.
  - persons: [1000]
    sample:
      weights_by_chance: {selection: {design_effect: 2}}
      weights_by_factor: {selection: {design_effect: 2, factor: 1}}
      weights_by_items: {selection: {design_effect: 2, items: [1, 2, 3]}}
      weights_ignored: {selection: {design_effect: 2, items: [1, 2, 3]}, withhold: weights}
      200_clusters: {clusters: {size: 5, icc: 0.5, unique_icc: 0.5}}
      40_clusters: {clusters: {size: 25, icc: 0.2, unique_icc: 0.2}}
      clusters_ignored: {clusters: {size: 25, icc: 0.2, unique_icc: 0.2}, withhold: clusters}
    kind: *kinds
    structure: *structures
population:
  "<<": [$sample, $kind, $structure]
  loadings: {uniform: [0.4, 0.7]}
analysis: {rules: [major, {method: parallel, draws: 100}]}
measures: [rejection, loading_coverage]

tables:
  show:
    right: {rows: sample, columns: [rule, structure]}
    coverage: {measure: loading_coverage, rows: sample, columns: kind, filter: {rule: major}, decimals: 3}
    rejected: {measure: rejection, rows: sample, columns: kind, filter: {rule: major}, decimals: 3}
