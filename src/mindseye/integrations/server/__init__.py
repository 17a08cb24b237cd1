"""A chat endpoint in the shape of OpenAI's, whose models are strategies."""
