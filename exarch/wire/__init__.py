"""The only importer of litellm. Reach its modules through `loader`, which imports litellm without side effects."""
