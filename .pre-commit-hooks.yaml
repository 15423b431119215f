- id: utc-update
  name: regenerate FileCheck assertions
  entry: utc update --update-only
  language: python
  files: &tests '\.(ll|mir|mlir|s|txt|c|cc|cpp|cl|clcpp|cu|hip|hlsl|m|mm)$'
  require_serial: true # utc uses every core itself.
- id: utc-check
  name: FileCheck assertions are up to date
  entry: utc update --update-only --check
  language: python
  files: *tests
  require_serial: true
