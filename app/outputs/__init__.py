"""What a solved project gives out: exports, scores, pictures and explanations."""
