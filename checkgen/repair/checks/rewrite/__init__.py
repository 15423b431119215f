"""Turn the places found for checks into lines of the test."""
