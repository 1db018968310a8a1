one-scale: {design: {scales: A}}
three-scales: {design: {scales: A-B-A, correlation: -0.2}}
one-dimension: {design: {correlation: 1}}
noise: {design: {scales: A-Noise}}
lengths: {design: {lengths: "2:1"}}
normal-link: {design: {link: normal}}
guessing: {design: {guessing: 0.2}}
categories: {design: {categories: 4, guessing: 0.1, scales: A-Wild}, estimators: pearson}
missing: {design: {missing: 0.15}}
