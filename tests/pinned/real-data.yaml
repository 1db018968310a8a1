real-data:
  population:
    data: examples/wellbeing.csv
    scales: {Mood: ["mood*", -mood3], Sleep: ["sleep*", -sleep4], Stress: ["stress*", -stress4]}
    factors: {uniform: [1, 3]}
    items_per_factor: {uniform: [4, 6]}
    categories: 3
    missing: 0.05
    faults: [{method: misreading, share: 0.1}]
  estimators: polychoric
