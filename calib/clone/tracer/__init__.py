"""A Valgrind tool that gathers the causes of a program's behaviour in one pass, and what reads its counts."""
