parallel-permutation: {rules: {method: parallel, draws: 40}}
parallel-permutation-missing: {design: {missing: 0.2}, rules: {method: parallel, draws: 40}}
parallel-bootstrap: {rules: {method: parallel, reference: bootstrap, draws: 40, percentile: mean}}
parallel-normal: {rules: {method: parallel, reference: normal, draws: 40}}
parallel-coin-flip: {rules: {method: parallel, reference: coin_flip, draws: 40, percentile: 50}}
parallel-ratings: {design: {categories: 4}, estimators: polychoric, rules: {method: parallel, draws: 20}}
parallel-axes: {rules: {method: parallel_axes, draws: 40}}
parallel-axes-normal: {rules: {method: parallel_axes, reference: normal, draws: 40}}
revised-parallel: {rules: {method: revised_parallel, draws: 20, max_dimensions: 3}}
revised-parallel-components: {rules: {method: revised_parallel, eigenvalues: components, draws: 20}}
revised-parallel-pearson: {estimators: pearson, rules: {method: revised_parallel, draws: 20}}
empirical-kaiser: {rules: empirical_kaiser}
kaiser: {rules: kaiser}
map: {rules: map}
ega: {rules: ega}
# Its fits stop at a gain of 0.005 an item, and processors differ in the path that they take.
likelihood: {rules: likelihood, tolerance: 0.02}
likelihood-aic: {rules: {method: likelihood, criterion: aic, guessing: false}, tolerance: 0.02}
likelihood-bic: {rules: {method: likelihood, criterion: bic}, tolerance: 0.02}
detectable: {rules: detectable, tolerance: 0.001}
major: {rules: major, tolerance: 0.001}
