port: 80
options: {level: info, workers: 4, timeout: 30}
sites: [alpha, beta, gamma, delta, epsilon, zeta]
