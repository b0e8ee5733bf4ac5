"""The one place where a cell gets its meaning: unknown, a number, a date, a category or an outcome."""
