description: Systems of 32 bodies keep their energy
parameters: {n: 64, steps: 500}
time: {dt: 2*pi/30, steps: steps}
ensemble:
  systems: n
  bodies:
    star: {mass: 1}
    p1: {mass: 1e-7, a: 1.1^0, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p2: {mass: 1e-7, a: 1.1^1, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p3: {mass: 1e-7, a: 1.1^2, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p4: {mass: 1e-7, a: 1.1^3, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p5: {mass: 1e-7, a: 1.1^4, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p6: {mass: 1e-7, a: 1.1^5, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p7: {mass: 1e-7, a: 1.1^6, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p8: {mass: 1e-7, a: 1.1^7, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p9: {mass: 1e-7, a: 1.1^8, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p10: {mass: 1e-7, a: 1.1^9, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p11: {mass: 1e-7, a: 1.1^10, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p12: {mass: 1e-7, a: 1.1^11, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p13: {mass: 1e-7, a: 1.1^12, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p14: {mass: 1e-7, a: 1.1^13, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p15: {mass: 1e-7, a: 1.1^14, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p16: {mass: 1e-7, a: 1.1^15, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p17: {mass: 1e-7, a: 1.1^16, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p18: {mass: 1e-7, a: 1.1^17, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p19: {mass: 1e-7, a: 1.1^18, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p20: {mass: 1e-7, a: 1.1^19, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p21: {mass: 1e-7, a: 1.1^20, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p22: {mass: 1e-7, a: 1.1^21, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p23: {mass: 1e-7, a: 1.1^22, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p24: {mass: 1e-7, a: 1.1^23, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p25: {mass: 1e-7, a: 1.1^24, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p26: {mass: 1e-7, a: 1.1^25, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p27: {mass: 1e-7, a: 1.1^26, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p28: {mass: 1e-7, a: 1.1^27, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p29: {mass: 1e-7, a: 1.1^28, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p30: {mass: 1e-7, a: 1.1^29, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    p31: {mass: 1e-7, a: 1.1^30, e: 0.01, inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
  integrator: {method: wisdom_holman}
output: {snapshots: false}
expect:
  - {value: ensemble.energy_error, between: [0, 1e-6]}
  - {value: ensemble.active, equals: n}
