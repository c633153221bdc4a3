"""Times a task and reads its memory, for every worker that is written in Python."""
