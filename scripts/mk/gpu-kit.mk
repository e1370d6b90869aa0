# A folder that tries cudafetch on a GPU machine with no network. The Makefile includes this.

gpu-kit: portable ## Build build/gpu-kit, to copy to a GPU machine and run there offline
	@python3 scripts/dist/gpu-kit/build.py build/portable/tree build/gpu-kit

.PHONY: gpu-kit
