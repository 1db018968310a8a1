tetrachoric-capped: {design: {persons: 40}, estimators: tetrachoric}
tetrachoric-half: {design: {persons: 40}, estimators: {method: tetrachoric, zero_cells: half}}
tetrachoric-none: {design: {persons: 40}, estimators: {method: tetrachoric, zero_cells: none}}
polychoric-ratings: {design: {categories: 5}, estimators: polychoric}
polychoric-binary: {design: {persons: 40}, estimators: polychoric}
pearson: {design: {categories: 3, missing: 0.1}, estimators: pearson}
bentler-yuan: {design: {persons: 40}, precision: tight, smoothers: {method: bentler_yuan, k: 0.9}}
higham: {design: {persons: 40}, precision: tight, smoothers: higham}
higham-weighted: {design: {persons: 40}, precision: tight, smoothers: higham_weighted}
knol-berger: {design: {persons: 40}, smoothers: {method: knol_berger, delta: 0.01}}
ridge: {design: {persons: 40}, smoothers: {method: ridge, delta: 0.01}}
none-miss: {design: {persons: 80}, smoothers: none}
none-keep: {design: {persons: 40}, smoothers: {method: none, indefinite: keep}}
polychoric-sparse: {design: {persons: 25, categories: 3}, estimators: polychoric}
polychoric-filled:
  {design: {persons: 40, categories: 4}, estimators: {method: polychoric, zero_cells: half, fill_every_table: true}}
