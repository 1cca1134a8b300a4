# The generator knows neither of these types.
content_type_overrides:
  application/yaml: application/octet-stream
  application/openmetrics-text: text/plain
