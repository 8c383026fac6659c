"""Episodic memory (DMN+, Xiong et al., 2016): questions about a story, or about a drawing."""
