# Part of `make lint`: each struct tag has one meaning.

check-style: check-tags

check-tags:
	python3 scripts/lint/tags.py

.PHONY: check-tags
