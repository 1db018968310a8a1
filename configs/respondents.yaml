# The verdict on real respondents: faults of persons, forms and files, and three guards, which look like
# faults and must cost nothing. Each kind has 100 data sets: 25 at each of four sample sizes.
name: respondents
seed: 1809
replications: 25

design:
  - persons: [300, 500, 1000, 2000]
    kind:
      straight_lining:
        <<: &ratings
          factors: {uniform: [1, 5]}
          factor_correlations: {uniform: [0, 0.5]}
          items_per_factor: {uniform: [6, 10]}
          categories: 5
        faults:
          - &reversed {method: reversed_items, items: {uniform: [0.3, 0.5]}}
          - {method: straight_lining, share: {uniform: [0.03, 0.1]}}
      misreading:
        <<: *ratings
        threshold_shift: {normal: {mean: -0.5, sd: 0.3}}   # most agree, so that misreading shows
        faults:
          - {method: reversed_items, items: {share: {uniform: [0.3, 0.5]}, scales: each}}
          - {method: misreading, share: {uniform: [0.05, 0.2]}}
      acquiescence:
        <<: *ratings
        factors: {uniform: [2, 5]}
        faults: [*reversed, {method: acquiescence, loading: {uniform: [0.1, 0.4]}}]
      acquiescence_one_scale:
        <<: *ratings
        factors: 1
        faults:
          - {method: reversed_items, items: 0.5}
          - {method: acquiescence, loading: {uniform: [0.15, 0.25]}}
      screener:
        <<: *ratings
        faults:
          - *reversed
          - {method: skipping, screener: {count: {uniform: [2, 4]}, placement: first}, share: {uniform: [0.3, 0.6]}}
      two_stage:
        <<: &exam
          <<: *ratings
          categories: 2
          threshold_shift: {uniform: [-1, 1]}
        factors: {choice: [1, 1, 1, 2]}
        items_per_factor: {uniform: [24, 45]}
        faults: {method: routing, router: {share: 0.33, scales: each}}
      time_limit_in_order:
        <<: *exam
        faults: {method: time_limit, share: {uniform: [0.1, 0.3]}}
      time_limit:   # the file's columns are not in the order of the form
        <<: *exam
        faults: [shuffled_items, {method: time_limit, share: {uniform: [0.1, 0.3]}}]
      wild_values:
        <<: &measurements
          <<: *ratings
          categories: null
        faults:
          - *reversed
          - {method: rescaling, location: 50, scale: 10}
          - {method: wild_values, persons: {uniform: [1, 2]}, items: {count: 3}, times: 10}
      sliders:
        <<: *measurements
        faults:
          - *reversed
          - {method: rescaling, location: 50, scale: 20}
          # 77 to 93% of these items' values are then above 100.
          - {method: rescaling, items: {share: 0.5, scales: each}, location: {uniform: [65, 80]}}
          - {method: limits, floor: 0, ceiling: 100}
      guard_opposed_scale:
        <<: *ratings
        factors: {uniform: [2, 5]}
        factor_correlations: {uniform: [0.3, 0.6]}
        faults: {method: reversed_items, items: {scales: [1]}}
      guard_random:
        <<: *ratings
        faults: [*reversed, {method: random_answers, share: {uniform: [0.05, 0.2]}}]
      guard_no_symptom:
        <<: *ratings
        faults: {method: no_symptom, share: {uniform: [0.2, 0.4]}}
  - persons: [500, 650, 800, 1000]
    kind:
      rare_symptoms:
        <<: *measurements
        thresholds: {uniform: [1.751, 2.054]}   # 4% to 2% endorse

population:
  loadings: {uniform: [0.5, 0.8]}
  "<<": $kind

analysis:
  rules: [major, {method: parallel, draws: 100}]

measures: sure_and_wrong

tables:
  show:
    correct:
      title: Percent correct
      rows: kind
      columns: rule
    sure-and-wrong:
      title: Percent wrong at a probability above 0.9
      measure: sure_and_wrong
      filter: {rule: major}
      rows: kind
      decimals: 1
