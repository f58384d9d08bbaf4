"""Whether two molecules consume each other, on Mayr's scales of reactivity."""
