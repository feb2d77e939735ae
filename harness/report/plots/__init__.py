"""The plots. Importing any of these modules imports matplotlib."""
