"""A user's functions in R. The Python files here drive one R process, which runs the R files."""
