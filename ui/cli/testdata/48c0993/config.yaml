format: 1
readOnlyContexts:
  - prod-*
drain: 45s
mute:
  - code: bypass
  - {code: empty-backend, namespace: shop, release: search}
