format: 1
readOnlyContexts:
  - prod-*
  - "*/live"
drain: 45s
mute:
  - code: bypass
  - {code: second-writer, namespace: shop, release: cart}
