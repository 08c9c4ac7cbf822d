"""Prefect tasks: each calls the core for one step, stores the result and records it in MLflow."""

from windtwin.common.telemetry import switch_off_telemetry

switch_off_telemetry()
