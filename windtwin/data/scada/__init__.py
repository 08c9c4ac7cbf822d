"""SCADA exports: from files as they were saved to clean, regular readings of each turbine."""
