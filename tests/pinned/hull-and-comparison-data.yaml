hull: {smoothers: bentler_yuan, rules: hull}
hull-normal: {estimators: pearson, rules: {method: hull, reference: normal, percentile: 95}}
# Its samples are summed in single precision, in an order that depends on the processor.
comparison-data: {rules: {method: comparison_data, population: 2000, samples: 100}, tolerance: 0.0001}
comparison-data-missing:
  design: {categories: 4, missing: 0.2}
  estimators: polychoric
  rules: {method: comparison_data, population: 2000, samples: 100}
  tolerance: 0.0001
