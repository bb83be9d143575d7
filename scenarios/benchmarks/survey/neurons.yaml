description: Objects that integrate and fire, with a branch and an exponential, fire at the rate that theory gives
parameters: {n: 1e4, steps: 1000, drive: 1.5}
time: {dt: 0.01, steps: steps}
objects:
  neurons: {count: n, fields: {v: "uniform(0, 1)", spikes: 0, tau: "uniform(0.9, 1.1)"}}
kernels:
  fire:
    over: neurons
    code: |
      v = drive + (v - drive)*exp(-dt/tau)
      if v > 1 { v = 0; spikes += 1 }
output: {snapshots: false}
expect:
  - {value: mean(spikes*tau over neurons)/t, equals: 1/log(drive/(drive - 1)), within_relative: 0.03}
