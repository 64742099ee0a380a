"""Runs the check and the benchmark for the referee: baseline, verdicts, proof and audit."""
