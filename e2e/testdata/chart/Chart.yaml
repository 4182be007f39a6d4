apiVersion: v2
name: shop
version: 1.0.0
description: An app with a sidecar, two ports, an autoscaler, a disruption budget, and a worker on the same labels.
