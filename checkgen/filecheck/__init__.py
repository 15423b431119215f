"""FileCheck's directives and patterns, and a model of where they match."""
