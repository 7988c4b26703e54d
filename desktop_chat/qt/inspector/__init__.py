"""The inspector: the timeline of requests and calls, and the records behind them."""
