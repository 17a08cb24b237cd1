"""Models: a local engine on transformers, and servers that speak the OpenAI API."""
