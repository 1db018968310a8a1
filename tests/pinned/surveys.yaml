groups:
  population:
    factors: 2
    items_per_factor: 5
    loadings: 0.6
    categories: 4
    groups:
      shares: [0.4, 0.6]
      means: [0, 0.5]
      sds: [1, [1.2, 0.8]]
      biased: [{count: 2, shift: 0.4}, {items: [1], loading_change: -0.2}]
  estimators: polychoric
clusters-and-selection:
  population:
    factors: 2
    items_per_factor: 5
    loadings: 0.6
    link: logistic
    trait_skew: 0.5
    missing: 0.05
    clusters: {size: {uniform: [5, 15]}, icc: 0.2, unique_icc: 0.1}
    selection: {design_effect: 2, factor: 1, favours: extremes}
    withhold: [weights, clusters]
  estimators: pearson
