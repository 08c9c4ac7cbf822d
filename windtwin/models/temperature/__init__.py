"""Gearbox temperature: forecasts, what-if answers, and alarms on sustained excess."""
