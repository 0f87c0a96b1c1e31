"""What tools/benchmark.py times, and the baselines that it times against."""
