# The source of two-scales.csv, which is the responses.csv of this study's one replication:
#   simstudy run two-scales.yaml && simstudy replay results/two-scales
name: two-scales
seed: 1
replications: 1
scale_types:
  A: {difficulty: {uniform: {mean: 0, sd: 1}}, discrimination: {lognormal: {median: 1.8, sigma: 0.3}}}
design: {scales: A-A, persons: 400, items: 12, correlation: 0.5}
