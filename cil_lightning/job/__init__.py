"""One run from its checks to its outcome: opening the folder, launching the ranks, and recording how it ended."""
