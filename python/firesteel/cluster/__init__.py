"""The bridge to a Spark cluster. It moves bytes between the engine and Spark, and never looks at a row."""

SETTINGS_VARIABLE = "FIRESTEEL_CLUSTER_SETTINGS"
"""Holds a JSON object of Spark settings for the bridge."""
