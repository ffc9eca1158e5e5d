"""The descriptor VLM: its prompts, back ends, training data and second opinions."""
