"""Words to vectors, with any Hugging Face model."""
