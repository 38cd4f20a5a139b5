"""Speed and accuracy beside the best other tools: `make benchmark`."""
