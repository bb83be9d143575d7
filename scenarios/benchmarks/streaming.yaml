description: One pass over memory for each step, which reads and writes 32 bytes an object
parameters: {N: 1e8}
time: {dt: 0.001, steps: 240}
objects:
  rotors: {count: N, fields: {q: 1, p: 0}}
kernels:
  turn:
    over: rotors
    steps_per_sweep: 1
    code: |
      p -= q*dt
      q += p*dt
output: {snapshots: false}
expect:
  - {value: mean(p over rotors), equals: -sin(t), within: 1e-6}
