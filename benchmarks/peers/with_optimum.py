"""The workload in optimum-benchmark. Prints the mean latency that it reports, in milliseconds."""

import sys

from optimum_benchmark import (
    Benchmark,
    BenchmarkConfig,
    InferenceConfig,
    InlineConfig,
    PyTorchConfig,
)


def main(folder: str, prompt_tokens: int, new_tokens: int, runs: int) -> None:
    backend = PyTorchConfig(
        model=folder,
        task="text-generation",
        library="transformers",
        device="cpu",
        torch_dtype="float32",
        cache_implementation="static",
    )
    scenario = InferenceConfig(
        iterations=runs,
        duration=0,
        warmup_runs=1,
        input_shapes={"batch_size": 1, "sequence_length": prompt_tokens},
        generate_kwargs={"min_new_tokens": new_tokens, "max_new_tokens": new_tokens},
    )
    # Its process launcher spins while it waits, which takes a core from the model.
    config = BenchmarkConfig("peers", backend=backend, scenario=scenario, launcher=InlineConfig())
    print(1000 * Benchmark.launch(config).generate.latency.mean)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
