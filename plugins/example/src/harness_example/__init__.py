"""An algorithm, a metric and a data set, as a third party would write them."""
