"""What a meter should have used. Forecasts, comparisons and long gaps all rest on this.

- `timeline` says which intervals are alike: the same time of the same weekday, with holidays as Sundays.
- `base` averages the nearest like intervals.
- `features` and `learner` predict what that leaves, from recent residuals, the calendar and the weather.
- `forecasting` tries both on the latest weeks, and takes the better and its band from that.
- `response` says in plain units how use goes with the weather.
"""
