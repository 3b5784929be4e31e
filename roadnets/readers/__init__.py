"""One module per kind of map source. Each gives `Ways`."""
