description: Relativity turns Mercury's orbit by 42.98 arcseconds a century
time: {end: 100}
ensemble:
  units: au_msun_yr
  bodies:
    sun: {mass: 1}
    mercury: {mass: 1.66e-7, a: 0.387098, e: 0.205630, arg_peri: 1}
  forces: {relativity: {}}
observe:
  interval: 0.1
  values: {arcseconds: max(mercury.arg_peri over systems)/deg*3600}
results:
  each_year: {value: arcseconds, reduce: slope}
expect:
  - {value: 100*each_year, equals: 42.98, within: 0.01}
  - {value: ensemble.energy_error, between: [0, 1e-12]}
