"""Tables, plots and pages, drawn from saved results alone."""
