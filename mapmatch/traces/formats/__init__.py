"""One module for each file format. Each turns its files into a `Source`: a table with a row for each fix."""
