"""How use changed from one stretch of time to another."""
