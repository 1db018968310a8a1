# Which smoother recovers the loadings best under minor factors?
name: smoothers
seed: 1
replications: 200

design:
  persons: [100, 250]
  minor_share: [0, 0.3]
population:
  factors: 3
  items_per_factor: 8
  loadings: {uniform: [0.5, 0.8]}
  factor_correlations: 0.3
  thresholds: {uniform: [-1.5, 1.5]}
  minor_factors: {share: $minor_share}
analysis:
  smoothers: [higham, knol_berger, bentler_yuan, ridge]
  rules: map
measures: [loading_rmse, loading_congruence, correlation_rmse]

tables:
  show:
    loadings:
      measure: loading_rmse
      rows: smoother
      columns: [minor_share, persons]
      standard_errors: true
      decimals: 4
    correlations:
      measure: correlation_rmse
      rows: smoother
      columns: [minor_share, persons]
      standard_errors: true
      decimals: 4
    indefinite:
      measure: indefinite
      rows: minor_share
      columns: persons
