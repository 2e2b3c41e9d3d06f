"""Each format turns one file into a `Table` of cells."""
