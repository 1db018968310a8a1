# Is a weighted or clustered sample as good as a simple one of its effective size? See docs/sampling.md.
name: weights-and-clusters
seed: 1981
replications: 400

design:
  - persons: [500]
    sample: {simple: {}}
    # The factors are so close that the verdict often fails. Coarser items need clusters that are more alike.
    kind: &kinds
      binary: {items: {thresholds: {uniform: [-1, 1]}}, r: 0.6, icc_of_5: 0.76, icc_of_25: 0.345}
      ratings: {items: {categories: 5}, r: 0.78, icc_of_5: 0.58, icc_of_25: 0.255}
      measurements: {items: {}, r: 0.81, icc_of_5: 0.51, icc_of_25: 0.23}
  # Each of these has a design effect of 2 on the correlations.
  - persons: [1000]
    sample:
      weights_by_chance: {selection: {design_effect: 2}}
      weights_by_factor: {selection: {design_effect: 2, factor: 1}}
      weights_by_items: {selection: &by_items {design_effect: 2, items: [1, 2, 3]}}
      weights_ignored: {selection: *by_items, withhold: weights}
      200_clusters: {clusters: {size: 5, icc: $kind.icc_of_5, unique_icc: $kind.icc_of_5}}
      40_clusters: {clusters: &large {size: 25, icc: $kind.icc_of_25, unique_icc: $kind.icc_of_25}}
      clusters_ignored: {clusters: *large, withhold: clusters}
    kind: *kinds
population:
  "<<": [$sample, $kind.items]
  factors: 3
  items_per_factor: 5
  loadings: {uniform: [0.4, 0.7]}
  factor_correlations: $kind.r
analysis: {rules: major}
measures: [rejection, loading_coverage]

tables:
  show:
    right: {rows: sample}
    right-by-kind: {rows: sample, columns: kind}
    coverage: {measure: loading_coverage, rows: sample, columns: kind, decimals: 3}
    rejected: {measure: rejection, rows: sample, columns: kind, decimals: 3}
