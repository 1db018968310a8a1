# The rules on eight designs beyond the paper's, each of 2,000 data sets or more. docs/which-rule.md has
# the results. Each design names its `model`, which may use the design's other factors.
name: robustness
seed: 20270101
replications: 10

design:
  # Lim & Jahng (2019), as in lim-jahng-2019.yaml.
  - &lim_jahng
    design: lim_jahng
    model:
      drawn: {items_per_factor: {choice: [4, 6, 8]}, alternate_thresholds: true}
    factors: 1
    correlation: {none: 0}
    loadings: {low: {uniform: [0.3, 0.5]}, high: {uniform: [0.5, 0.7]}}
    misfit: {none: {}, minor: {minor_factors: {variance: 0.1}}}
    scoring:
      binary_0: {thresholds: [0]}
      binary_1: {thresholds: [0.5936]}
      binary_2: {thresholds: [1.0518]}
      four_0: {thresholds: [-1.5, 0, 1.5]}
      four_1: {thresholds: [0.1678, 0.6873, 1.2513]}
      four_2: {thresholds: [0.7515, 1.1341, 1.5980]}
    persons: [100, 300, 500, 700, 900]
  - <<: *lim_jahng
    factors: [2, 4, 6]
    correlation: {low: {uniform: [0, 0.3]}, high: {uniform: [0.3, 0.6]}}

  # Green et al. (2016), as in green-2016.yaml. Its 52 conditions are run four times over: a label
  # gives other seeds.
  - &green
    design: green
    batch: 1
    model:
      none: {factors: 0, noise_items: 8}
      one_0.5: {factors: 1, items_per_factor: 8, loadings: 0.5}
      one_0.7: {factors: 1, items_per_factor: 8, loadings: 0.7}
      noisy_0.5: {factors: 1, items_per_factor: 4, loadings: 0.5, noise_items: 4}
      noisy_0.7: {factors: 1, items_per_factor: 4, loadings: 0.7, noise_items: 4}
      general_0.5: {factors: 2, items_per_factor: 4, loadings: [0, 0.5], general_loadings: 0.5, dimensions: 2}
      general_0.7: {factors: 2, items_per_factor: 4, loadings: [0, 0.5], general_loadings: 0.7, dimensions: 2}
      two_0.5_r0: {factors: 2, items_per_factor: 4, loadings: 0.5}
      two_0.7_r0: {factors: 2, items_per_factor: 4, loadings: 0.7}
      two_0.5_r0.5: {factors: 2, items_per_factor: 4, loadings: 0.5, factor_correlations: 0.5}
      two_0.7_r0.5: {factors: 2, items_per_factor: 4, loadings: 0.7, factor_correlations: 0.5}
      two_0.5_r0.8: {factors: 2, items_per_factor: 4, loadings: 0.5, factor_correlations: 0.8}
      two_0.7_r0.8: {factors: 2, items_per_factor: 4, loadings: 0.7, factor_correlations: 0.8}
    scoring: {same: {thresholds: [0]}, different: {thresholds: [-0.5], alternate_thresholds: true}}
    persons: [200, 400]
  - {<<: *green, batch: 2}
  - {<<: *green, batch: 3}
  - {<<: *green, batch: 4}

  - design: minor_factors
    model: &lengths {short: {items_per_factor: 6}, long: {items_per_factor: 10}}
    factors: [1, 2, 3, 4, 5]
    correlation: &moderate {moderate: {uniform: [0.1, 0.5]}}
    loadings: &usual {usual: {uniform: [0.45, 0.8]}}
    misfit:
      share_0.1: {minor_factors: {share: 0.1}}
      share_0.2: {minor_factors: {share: 0.2}}
      share_0.3: {minor_factors: {share: 0.3}}
    scoring: &two_or_five
      binary: &binary {thresholds: {normal: {mean: 0, sd: 0.7}}}
      five: {categories: 5, threshold_shift: {normal: {mean: 0, sd: 0.4}}}
    persons: &large [500, 1000, 2500, 8000]

  - design: violations
    model: {eight: {items_per_factor: 8}, twelve: {items_per_factor: 12}, twenty: {items_per_factor: 20}}
    factors: [1, 2, 3]
    correlation: [0.2, 0.5]
    loadings: *usual
    misfit:
      pairs: {dependent_pairs: {count: {uniform: [1, 3]}, correlation: {uniform: [0.2, 0.6]}}}
      guessing: {guessing: 0.2}
      skew: {trait_skew: 1.5}
    scoring: {binary: *binary}
    persons: *large

  - design: cross_loadings
    model: {six: {items_per_factor: 6}, nine: {items_per_factor: 9}, twelve: {items_per_factor: 12}}
    factors: [2, 3, 4]
    correlation: [0, 0.3]
    loadings: {modest: {uniform: [0.4, 0.65]}}
    misfit:
      a_third: {cross_loadings: {share: 0.333, loadings: {uniform: [0.3, 0.5]}}}
      all_on_all: {cross_loadings: {factors: all, loadings: {uniform: [0, 0.3]}}}
    scoring: *two_or_five
    persons: [500, 1000, 2000]

  - design: continuous
    model:
      three: {items_per_factor: 3}
      six: {items_per_factor: 6}
      twelve: {items_per_factor: 12}
      drawn: {items_per_factor: {uniform: [3, 12]}}
    factors: [1, 2, 3, 4, 5, 6]
    correlation: [0, 0.4, 0.8]
    loadings: {wide: {uniform: [0.4, 0.8]}}
    persons: [150, 700, 3500]

  - design: booklets
    model: {thirty: {items_per_factor: 30}, forty_five: {items_per_factor: 45}}
    factors: 1
    correlation: 0
    loadings: &two_strengths {usual: {uniform: [0.45, 0.8]}, modest: {uniform: [0.4, 0.65]}}
    misfit: &booklets
      ring_of_5: {booklets: {blocks: 5, rotation: cyclic}}
      ring_of_7: {booklets: {blocks: 7, rotation: cyclic, per_booklet: 3}}
      pairs_of_4: {booklets: {blocks: 4}}
      pairs_of_5: {booklets: {blocks: 5}}
      triples_of_7: {booklets: {blocks: 7, per_booklet: 3}}
    scoring: &two_or_three {binary: *binary, three: {categories: 3, threshold_shift: {normal: {mean: 0, sd: 0.6}}}}
    persons: [1500, 2500, 4000]
  - design: booklets
    model: {ten: {items_per_factor: 10}, fifteen: {items_per_factor: 15}}
    factors: 3
    correlation: *moderate
    loadings: *two_strengths
    misfit: *booklets
    scoring: *two_or_three
    persons: [1500, 2500, 4000]

  # Unlike the others: very unequal scales, factors that correlate in a band or with both
  # signs, misfit set by its RMSEA, and several faults at once.
  - design: held_out
    model:
      one: {items_per_factor: [17]}
      one_short: {items_per_factor: [7]}
      large_and_small: {items_per_factor: [22, 5], factor_correlations: -0.55}
      three_unequal: {items_per_factor: [16, 8, 4], factor_correlations: [0.6, -0.3, -0.1]}
      band: {items_per_factor: [9, 7, 7, 5], factor_correlations: [0.65, 0.35, 0.1, 0.65, 0.35, 0.65]}
      eight: {factors: 8, items_per_factor: {uniform: [4, 7]}, factor_correlations: {uniform: [-0.15, 0.3]}}
    loadings: {bell: {normal: {mean: 0.62, sd: 0.1}}}
    misfit:
      rmsea_0.03: {minor_factors: {rmsea: 0.03}, missing: 0.15}
      rmsea_0.06: {minor_factors: {rmsea: 0.06}}
      testlet: {testlets: {count: 1, size: 3, correlation: 0.25}, trait_skew: -0.8}
      together: {minor_factors: {share: 0.1}, dependent_pairs: {count: 2, correlation: 0.3}, missing: 0.05}
    scoring:
      mixed: {categories: {choice: [2, 3, 7]}, link: logistic}
      ceiling: {thresholds: [-1.9, -1.2, -0.3]}
      easy: {thresholds: {uniform: [-1.5, 0.2]}, link: logistic}
    persons: [350, 1200, 5000]

population:
  factors: $factors
  factor_correlations: $correlation
  loadings: $loadings
  "<<": [$model, $misfit, $scoring]

analysis:
  rules:
    - major
    - detectable
    - ega
    - {method: parallel, draws: 100}
    - {method: parallel_axes, draws: 100}
    - {method: revised_parallel, draws: 100}
    - map
    - empirical_kaiser
    - kaiser
    - hull

plots: {panels: design, loops: [persons]}

tables:
  show:
    overall:
      title: Percent correct, by design
      rows: rule
      columns: design
    over:
      title: Percent with too many dimensions, by design
      measure: over
      rows: rule
      columns: design
    under:
      title: Percent with too few dimensions, by design
      measure: under
      rows: rule
      columns: design
    failed:
      title: Percent without an answer, by design
      measure: failed
      rows: rule
      columns: design
    by-truth:
      title: Percent correct, by design and the true number of dimensions
      rows: [design, true_dimensions]
      columns: rule
    by-persons:
      title: Percent correct, by design and persons
      rows: [design, persons]
      columns: rule
    by-misfit:
      title: Percent correct, by design and misfit
      filter: {design: [lim_jahng, minor_factors, violations, cross_loadings, booklets, held_out]}
      rows: [design, misfit]
      columns: rule
