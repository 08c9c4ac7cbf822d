"""The Ansys back end. Nothing here imports PyAnsys until a service is started."""
