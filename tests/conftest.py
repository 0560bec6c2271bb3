# In this order, since the first sizes the thread pools of libraries that the second imports.
pytest_plugins = ["support.processes", "support.prefect"]
