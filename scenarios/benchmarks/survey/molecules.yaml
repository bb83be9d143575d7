description: Charged chains with bonds, angles, dihedrals and exclusions, in a Langevin bath
parameters: {n: 4000, steps: 400, L: (n/0.3)^(1/3)}
box: {size: [L, L, L]}
time: {dt: 0.004, steps: steps}
particles:
  types: {A: {charge: 0.5}}
  create:
    - {chains: round(n/10), length: 10, spacing: 1, min_distance: 0.95, bond: link, angle: bend, dihedral: twist, temperature: 1}
  pairs:
    core: {types: [A, A], potential: wca, epsilon: 1, sigma: 1}
    charges: {types: [A, A], potential: screened_coulomb, kappa: 0.8, cutoff: 3}
  exclude: angles
  bonds:
    link: {potential: harmonic, k: 400, r0: 1}
  angles:
    bend: {potential: harmonic, k: 20, theta0: 100*deg}
  dihedrals:
    twist: {potential: periodic, k: 0.2, n: 3, phi0: 0}
  integrator: {method: langevin, temperature: 1, friction: 5, max_move: 0.05}
output: {snapshots: false}
expect:
  - {value: particles.temperature, equals: 1, within: 0.15}
  - {value: mean(theta over angles), equals: 100*deg, within: 3*deg}
  - {value: mean(r over bonds), equals: 1.005, within: 0.01}
