"""Small outputs in the shape that each tool gives, with what they say in seconds or operations a second."""

import json

GO = """\
pkg: example.test/a
BenchmarkSort-8   \t    1000\t      2000 ns/op\t  48 B/op
BenchmarkSort-8   \t    1000\t      9000 ns/op\t  48 B/op
BenchmarkSort-8   \t    1000\t      3000 ns/op\t  48 B/op
BenchmarkTalk/n=1-8 \thello
  500\t   12.5 ns/op
pkg: example.test/b
BenchmarkSort-8   \t    1000\t      7000 ns/op
PASS
"""
CARGO = "test sort::big ... bench:      12,500.50 ns/iter (+/- 20.1) = 80 MB/s\ntest idle ... ignored\n"
CRITERION = """\
Benchmarking sort: Analyzing
sort                    time:   [900.00 ns 1.0000 µs 1.1000 µs]
                 change:
                        time:   [-1.5000% +0.5000% +2.5000%] (p = 0.60 > 0.05)
sort/a name that is too long
                        time:   [9.0000 ms 10.000 ms 11.000 ms]
                        thrpt:  [90.000 MiB/s 100.00 MiB/s 110.00 MiB/s]
"""
PYTEST = """\
------------------ benchmark 'a': 2 tests ------------------
Name (time in us)          Min                  Median            Rounds
------------------------------------------------------------
test_sort[a b]          1.0000 (1.0)            2.0000 (1.0)          11
test_sort[9]        1,100.0000 (>1000.0)    2,500.0000 (>1000.0)       5
------------------------------------------------------------

Name (time in s)     Mean  Rounds
---------------------------------
test_all           1.5000       5
"""
HYPERFINE = """\
Benchmark 1: ./sort big.txt
  Time (mean ± σ):      18.5 ms ±   2.7 ms    [User: 1.1 ms, System: 0.0 ms]
  Range (min … max):    16.9 ms …  20.7 ms    2 runs

Benchmark 2: once
  Time (abs ≡):         1.250 s               [User: 0.3 ms, System: 0.0 ms]
"""
GOOGLE = """\
Benchmark               Time             CPU   Iterations
BM_mean              5.00 us         4.00 us         1000 items_per_second=1M/s
BM_sort/8_mean        120 ns          119 ns            3
BM_sort/8_median      100 ns           99 ns            3
BM_sort/8_stddev     9.00 ns         9.00 ns            3
BM_sort/8_cv         7.50 %          7.50 %             3
"""
CATCH2 = """\
benchmark name                       samples       iterations    est run time
                                     mean          low mean      high mean
-------------------------------------------------------------------------------
sort 10                                        100           208     7.1000 ms
                                            350 ns        340 ns        360 ns
                                             19 ns         11 ns         29 ns

a name that is long enough to                  100             2        8.3 ms
wrap                                       41.5 us         41 us         42 us
                                            3.2 us        2.1 us        5.3 us
"""
JMH = """\
Benchmark               (size)   Mode  Cnt     Score    Error   Units
Sort.run                    10  thrpt    5  1500,500 ± 12,000  ops/ms
Sort.run:gc.alloc.rate      10  thrpt    5    20,000 ±  1,000  MB/sec
Sort.run:gc.alloc.rate.norm 10  thrpt    5    ≈ 10⁻⁴             B/op
Sort.run                    10   avgt          2,500            us/op
Sort.run:p0.99              20 sample          9,000            us/op
"""
DOTNET = """\
| Method | N  | Mean        | Error    |
|------- |--- |------------:|---------:|
| Sort   | 10 |    24.50 ns | 0.100 ns |
| Sort   | 99 | 1,024.00 μs | 9.000 μs |
"""
VITEST = """\
 ✓ sort.bench.ts > sorting 1200ms
     name             hz     min     max    mean     p75     p99    p995    p999     rme  samples
   · by key 2  12,500.25  0.0100  0.0400  0.0800  0.0100  0.0200  0.0300  0.0400  ±0.08%     6250   fastest
"""
VITEST_5 = """\
 RUN  v5.0.0 /work
   name        hz     min      max    mean     p75      p99     p995     p999      rme  samples
   lazy  9,000.00  0.1000  50.0000  2.0000  0.1000  50.0000  50.0000  50.0000  ±40.00%      500
"""
CATCH2_PLAIN = """\
benchmark name                samples    iterations          mean
-----------------------------------------------------------------
a test says hello
sort a list that is          \x20
very long                          10             2        3.5 us\x20
"""
DOTNET_MEMORY = """\
| Method | Wait | Mean | Allocated |
|--- |--- |---:|---:|
| **Sort** | **5 ms** | **1.5 m** | **2 KB** |
| Find | 5 ms | 3 ns | - |
"""
TINYBENCH = """\
│ (index) │ Task name │ Latency avg (ns) │ Throughput avg (ops/s) │
├─────────┼───────────┼──────────────────┼────────────────────────┤
│ 0       │ 'sort'    │ '500.0 ± 9.00%'  │ '9000000 ± 0.20%'      │
"""
GO_EVENTS = "".join(
    json.dumps({"Action": "output", "Package": package, "Output": text}) + "\n"
    for package, text in [("a", "BenchmarkA-4 \t"), ("b", "ok\n"), ("a", "  10\t 5 ns/op\t 2 allocs/op\n")]
)
GOOGLE_RUN = {"name": "a", "real_time": 2, "time_unit": "ms"}
JMH_RUN = {"benchmark": "org.x.Sort.run", "mode": "avgt", "params": {"size": "10"}}

SAMPLES = {
    "go": (
        GO,
        {
            "example.test/a/BenchmarkSort": 3e-6,
            "BenchmarkTalk/n_1": 12.5e-9,
            "example.test/b/BenchmarkSort": 7e-6,
            "example.test/a/BenchmarkSort.bytes_per_op": 48,
        },
    ),
    "cargo": (CARGO, {"sort_big": 12.5005e-6}),
    "criterion": (CRITERION, {"sort": 1e-6, "sort/a_name_that_is_too_long": 0.01}),
    "pytest": (PYTEST, {"test_sort_a_b": 2e-6, "test_sort_9": 0.0025, "test_all": 1.5}),
    "hyperfine": (HYPERFINE, {"sort_big.txt": 0.0185, "once": 1.25}),
    "google": (GOOGLE, {"BM_mean": 5e-6, "BM_sort/8": 1e-7}),
    "catch2": (CATCH2, {"sort_10": 350e-9, "a_name_that_is_long_enough_to_wrap": 41.5e-6}),
    "jmh": (
        JMH,
        {"thrpt/Sort.run_10": 1_500_500, "avgt/Sort.run_10": 2.5e-6, "thrpt/Sort.run_10.bytes_per_op": 0},
    ),
    "dotnet": (DOTNET, {"Sort_10": 24.5e-9, "Sort_99": 1.024e-3}),
    "benchmark.js": ("a x b x 1,200,000 ops/sec ±0.74% (93 runs sampled)", {"a_x_b": 1.2e6}),
    "vitest": (VITEST, {"by_key_2": 12500.25}),
    "vitest 5": (VITEST_5, {"lazy": 500}),
    "catch2 without analysis": (CATCH2_PLAIN, {"sort_a_list_that_is_very_long": 3.5e-6}),
    "dotnet with memory": (
        DOTNET_MEMORY,
        {"Sort_5_ms": 90, "Find_5_ms": 3e-9, "Sort_5_ms.bytes_per_op": 2048, "Find_5_ms.bytes_per_op": 0},
    ),
    "tinybench": (TINYBENCH, {"sort": 5e-7}),
    "go events": (GO_EVENTS, {"BenchmarkA": 5e-9, "BenchmarkA.allocs_per_op": 2}),
    "go on one core": ("wait... BenchmarkA/n-500 \t 10\t 5 ns/op", {"BenchmarkA/n-500": 5e-9}),
    "mitata": ("benchmark  avg (min … max) p75 / p99\nsort    2.50 µs/iter   3.00 µs", {"sort": 2.5e-6}),
    "timeit": ("5000 loops, best of 5: 41.5 usec per loop", {"timeit": 41.5e-6}),
    "pyperf": (".....\nsort: Mean +- std dev: 1.50 sec +- 0.02 sec", {"sort": 1.5}),
    "two tools": (
        '{"results": [{"command": "a", "mean": 2}]}\nBenchmarkB 9 5 ns/op',
        {"a": 2, "BenchmarkB": 5e-9},
    ),
}
VITEST_TEST = {"fullName": "t", "benchmarks": [{"tasks": [{"name": "a", "latency": {"mean": 4}}]}]}
EXPORTS = {
    "vitest 5": ({"success": True, "testResults": [{"assertionResults": [VITEST_TEST]}]}, {"a": 250}),
    "pyperf": ({"metadata": {"name": "a"}, "benchmarks": [{"runs": [{}, {"values": [1, 3]}]}]}, {"a": 2}),
    "pytest": ({"benchmarks": [{"name": "a", "stats": {"median": 2, "mean": 9}}]}, {"a": 2}),
    "hyperfine": ({"results": [{"command": "a", "mean": 9, "median": 2, "exit_codes": [0]}]}, {"a": 2}),
    "google": (
        {"benchmarks": [GOOGLE_RUN, {**GOOGLE_RUN, "name": "a_cv", "aggregate_name": "cv"}]},
        {"a": 0.002},
    ),
    "jmh": ([{**JMH_RUN, "primaryMetric": {"score": 2, "scoreUnit": "ms/op"}}], {"Sort.run_10": 0.002}),
    "dotnet": ({"Benchmarks": [{"FullName": "A.b(n: 1)", "Statistics": {"Mean": 2}}]}, {"A.b_n_1": 2e-9}),
    "vitest": (
        {"files": [{"groups": [{"fullName": "g", "benchmarks": [{"name": "a", "hz": 2}]}]}]},
        {"a": 2},
    ),
}
SAMPLES |= {f"{tool} json": (json.dumps(data, indent=1), said) for tool, (data, said) in EXPORTS.items()}
