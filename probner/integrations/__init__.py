"""probner inside other tools. Each needs its extra."""
