description: Burrau's problem, in which masses 3, 4 and 5 fall from a right triangle, and the lightest is thrown out
time: {end: 100}
ensemble:
  bodies:
    five: {mass: 5, position: [1, -1, 0]}
    four: {mass: 4, position: [-2, -1, 0]}
    three: {mass: 3, position: [1, 3, 0]}
  monitors:
    distance: {min: 5e-4, action: log}
    ejection: {distance: 30}
output: {interval: 0.5}
expect:
  # The binary that is left, as REBOUND's IAS15 has it. Rounding scatters its a from 0.5524 to 0.5530.
  - {value: max(four.a over systems), between: [0.5524, 0.5530]}
  - {value: max(four.e over systems), equals: 0.9887, within: 0.0001}
  - {value: count(systems where ejection and distance), equals: 1}
