"""Each module here registers its workloads with `benchmarks.race.workload`."""
