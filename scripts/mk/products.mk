# Part of `make lint`.

check-style: check-products

check-products:
	python3 scripts/lint/products.py

.PHONY: check-products
