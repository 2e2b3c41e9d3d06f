"""The report: one HTML file, which joins what the results say of themselves."""
