# For example: make bench BENCH='--runs 3 conda wheels'. `scripts/bench/installs.py --help` has the options.

bench: ## Time installs of real CUDA against uv, pixi and micromamba
	@scripts/setup.sh bench -- sh -c '$(SUBMAKE) all && python3 scripts/bench/installs.py "$$@"' sh $(BENCH)

.PHONY: bench
