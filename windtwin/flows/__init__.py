"""Prefect flows: the order of steps, and the server that they run against."""

from windtwin.common.telemetry import switch_off_telemetry

switch_off_telemetry()
