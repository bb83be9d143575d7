description: The noisy oscillators of kernels/oscillators.yaml, with their steps fused
parameters: {N: 1e7, k: 4, damping: 1, T: 0.5, noise: sqrt(2*damping*T)}
time: {dt: 0.005, steps: 4000}
objects:
  walkers: {count: N, fields: {q: "normal(0, 1)", p: 0}}
kernels:
  oscillate:
    over: walkers
    code: |
      let force = -k*q - damping*p
      p += force*dt + sqrt(dt)*normal(0, noise)
      q += p*dt
output: {snapshots: false}
expect:
  - {value: mean(p^2 over walkers), equals: T, within_relative: 0.01}
