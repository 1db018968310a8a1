# Green, Redell, Thompson & Levy (2016), Tables 1 and 2: parallel analysis of eight binary items, plain and
# revised. The design is as in Sangdon Lim's replication. docs/published.md has the agreement.
name: green-2016
seed: 2016
replications: 1000

design:
  - model:
      none: {factors: 0, noise_items: 8}
    loading: 0
    correlation: 0
    thresholds: &thresholds {Same: [0], Different: [-0.5]}   # every second item has it negated
    persons: &persons [200, 400]
  - model:
      one: {factors: 1, items_per_factor: 8, loadings: $loading}
      one_with_4_noise_items: {factors: 1, items_per_factor: 4, loadings: $loading, noise_items: 4}
      general_plus_group:
        {factors: 2, items_per_factor: 4, loadings: [0, 0.5], general_loadings: $loading, dimensions: 2}
    loading: [0.5, 0.7]
    correlation: 0
    thresholds: *thresholds
    persons: *persons
  - model:
      two: {factors: 2, items_per_factor: 4, loadings: $loading}
    loading: [0.5, 0.7]
    correlation: [0, 0.5, 0.8]
    thresholds: *thresholds
    persons: *persons

population:
  "<<": $model
  factor_correlations: $correlation
  thresholds: $thresholds
  alternate_thresholds: true

analysis:
  estimators: {method: tetrachoric, zero_cells: half}
  # DIFFERS: the replication draws an indefinite matrix again. Here it is kept, and smoothed.
  smoothers: knol_berger
  rules:
    - {method: parallel_axes, reference: bootstrap, draws: 100, percentile: 95}
    - {method: revised_parallel, max_dimensions: 4, draws: 100, percentile: 95}

tables:
  published: {replications: 1000}
  show:
    1:
      title: Percent correct, with no factor or one
      filter: {model: [none, one, one_with_4_noise_items]}
      rows: [model, loading, thresholds, persons]
      columns: rule
    2:
      title: Percent correct, with two factors
      filter: {model: [two, general_plus_group]}
      rows: [model, correlation, loading, thresholds, persons]
      columns: rule
