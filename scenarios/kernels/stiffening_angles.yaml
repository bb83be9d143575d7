description: The angles of hot chains stiffen for good wherever they bend too far, and the chains straighten
parameters: {soft: 1, stiff: 20, T: 1}
box: {size: [60, 60, 60]}
time: {dt: 0.01, end: 100}
particles:
  types: {A: {}}
  create: [{type: A, chains: 60, length: 10, spacing: 1, bond: link, angle: hinge}]
  bonds:
    link: {potential: harmonic, k: 200, r0: 1}
  angles:
    hinge: {potential: cosine, k: soft}
  integrator: {method: langevin, temperature: T, friction: 1}
kernels:
  stiffen:
    over: hinge
    every: 10
    code: if theta < 90*deg { k = stiff }
observe:
  every: 50
  values:
    stiffened: mean(k == stiff over angles)
    straightness: mean(-cos(theta) over angles where k == stiff)
results:
  mean_straightness: {value: straightness, reduce: mean, from: 50}
expect:
  - {value: stiffened, between: [0.99, 1]}
  # Langevin's function of k/T.
  - {value: mean_straightness, equals: 1/tanh(stiff/T) - T/stiff, within: 0.002}
