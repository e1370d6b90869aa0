test-arm: ## Cross-build for ARM, and install NVIDIA's ARM compiler under qemu-user
	@scripts/setup.sh arm -- sh -c '$(SUBMAKE) $(TEST_DRIVER) && pytest tests/arm'

.PHONY: test-arm
