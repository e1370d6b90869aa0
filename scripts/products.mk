# Part of `make lint`.

check-style: check-products

check-products:
	python3 scripts/check_products.py

.PHONY: check-products
