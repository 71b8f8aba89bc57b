"""Speed and memory, each as a ratio within one run. See docs/reference/performance.md."""
