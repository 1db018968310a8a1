# Sub-tests of a response file: how often does each rule find the number of scales that were drawn?
name: sub-tests
seed: 1
replications: 10

design:
  persons: [150, 400]
  k: [1, 2, 3]
  careless: {none: null, some: {method: straight_lining, share: 0.05}}

population:
  data: wellbeing.csv
  scales: wellbeing.yaml
  factors: $k
  items_per_factor: 5
  faults: $careless

analysis:
  rules: [major, map, {method: parallel, draws: 100}]

tables:
  show:
    correct:
      title: Percent that match the key
      rows: [careless, k]
      columns: rule
