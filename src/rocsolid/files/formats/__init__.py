"""Each format turns one file into a `FileTable` of cells."""
